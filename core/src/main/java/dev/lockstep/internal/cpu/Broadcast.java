package dev.lockstep.internal.cpu;

/** Broadcast over a {@link Transport}. Both algorithms number the ranks from the root. */
final class Broadcast {
  /**
   * The size of a piece in the chain. A message of at most one piece takes the tree, which has
   * fewer steps.
   */
  static final int PIECE_BYTES = 256 << 10;

  private final Transport transport;

  Broadcast(Transport transport) {
    this.transport = transport;
  }

  void run(long data, long bytes, int root) {
    int place = Math.floorMod(transport.rank() - root, transport.size());
    if (bytes <= PIECE_BYTES) {
      tree(data, bytes, root, place);
    } else {
      chain(data, bytes, root, place);
    }
  }

  /** A binomial tree: the number of ranks that have the data doubles with each step. */
  private void tree(long data, long bytes, int root, int place) {
    int size = transport.size();
    for (int informed = 1; informed < size; informed *= 2) {
      if (place < informed && place + informed < size) {
        transport.send((root + place + informed) % size, data, bytes);
      } else if (place >= informed && place < 2 * informed) {
        transport.receive((root + place - informed) % size, data, bytes);
      }
    }
  }

  /** A pipeline: each rank passes one piece on while the next arrives, and sends the data once. */
  private void chain(long data, long bytes, int root, int place) {
    int size = transport.size();
    for (long done = 0; done < bytes; done += PIECE_BYTES) {
      long piece = Math.min(PIECE_BYTES, bytes - done);
      if (place > 0) {
        transport.receive((root + place - 1) % size, data + done, piece);
      }
      if (place < size - 1) {
        transport.finishSend();
        transport.startSend((root + place + 1) % size, data + done, piece);
      }
    }
    transport.finishSend();
  }
}
