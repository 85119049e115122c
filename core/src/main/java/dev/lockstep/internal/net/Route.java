package dev.lockstep.internal.net;

import java.util.LinkedHashSet;
import java.util.Set;

/** One socket of a rank: to which peer, and for what. */
public record Route(boolean control, int peer) {
  /** Lists a rank's sockets: a star around rank 0 for control, and with {@code mesh} all pairs. */
  public static Set<Route> of(int rank, int size, boolean mesh) {
    Set<Route> routes = new LinkedHashSet<>();
    for (int peer = 0; peer < size; peer++) {
      if (peer != rank && (rank == 0 || peer == 0)) {
        routes.add(new Route(true, peer));
      }
      if (peer != rank && mesh) {
        routes.add(new Route(false, peer));
      }
    }
    return routes;
  }
}
