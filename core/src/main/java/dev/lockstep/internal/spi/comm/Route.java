package dev.lockstep.internal.spi.comm;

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
}
