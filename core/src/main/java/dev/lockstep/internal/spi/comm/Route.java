package dev.lockstep.internal.spi.comm;

import java.util.LinkedHashSet;
import java.util.Set;

/**
 * The id of one of a rank's sockets: its peer, and which of the sockets to that peer it is.
 *
 * @param index {@link #CONTROL}, or the index of a data socket
 */
public record Route(int index, int peer) {
  public static final int CONTROL = -1;

  /**
   * The data sockets of each pair of ranks. A socket has one lock, so with only one, a sending and
   * a receiving thread would take turns.
   */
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
