package dev.lockstep.internal.spi.comm;

import java.util.LinkedHashSet;
import java.util.Set;

/**
 * One socket of a rank.
 *
 * @param lane {@link #CONTROL}, or the index of a data socket
 */
public record Route(int lane, int peer) {
  public static final int CONTROL = -1;

  /** A socket has one lock, so two threads that copy through it in both directions take turns. */
  public static final int DATA_LANES = 2;

  /** Lists a rank's sockets: a star around rank 0 for control, and with {@code mesh} all pairs. */
  public static Set<Route> of(int rank, int size, boolean mesh) {
    Set<Route> routes = new LinkedHashSet<>();
    for (int peer = 0; peer < size; peer++) {
      if (peer != rank && (rank == 0 || peer == 0)) {
        routes.add(new Route(CONTROL, peer));
      }
      for (int lane = 0; peer != rank && mesh && lane < DATA_LANES; lane++) {
        routes.add(new Route(lane, peer));
      }
    }
    return routes;
  }
}
