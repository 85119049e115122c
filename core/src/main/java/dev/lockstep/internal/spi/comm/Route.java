package dev.lockstep.internal.spi.comm;

import java.util.LinkedHashSet;
import java.util.Set;

/**
 * One socket of a rank.
 *
 * @param index {@link #CONTROL}, or the index of a data socket
 */
public record Route(int index, int peer) {
  public static final int CONTROL = -1;

  /** A socket has one lock, so two threads that copy through it in both directions take turns. */
  public static final int DATA_SOCKETS = 2;

  /** Lists a rank's sockets: a star around rank 0 for control, and with {@code mesh} all pairs. */
  public static Set<Route> of(int rank, int size, boolean mesh) {
    Set<Route> routes = new LinkedHashSet<>();
    for (int peer = 0; peer < size; peer++) {
      if (peer != rank && (rank == 0 || peer == 0)) {
        routes.add(new Route(CONTROL, peer));
      }
      for (int index = 0; peer != rank && mesh && index < DATA_SOCKETS; index++) {
        routes.add(new Route(index, peer));
      }
    }
    return routes;
  }
}
