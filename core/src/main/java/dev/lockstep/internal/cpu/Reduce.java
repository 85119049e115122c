package dev.lockstep.internal.cpu;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.util.OffHeap;

/**
 * Reduce and reduce-scatter over a {@link Transport}. They must not change their input, so they
 * work in scratch memory, a piece at a time.
 */
final class Reduce {
  static final int PIECE_BYTES = AllReduce.SCRATCH_BYTES / 2;

  private final Transport transport;
  private final Reductions reductions = new Reductions();
  private final long partial;
  private final long incoming;

  Reduce(Transport transport, long scratch) {
    this.transport = transport;
    this.partial = scratch;
    this.incoming = scratch + PIECE_BYTES;
  }

  /**
   * Reduces to a root. A message of one piece climbs a binomial tree, in log2(n) steps. A longer
   * one goes down a chain that ends at the root, in which each rank handles the data once. Both
   * number the ranks from the root.
   */
  void toRoot(long input, long output, long bytes, ElementType type, ReduceOp op, int root) {
    int size = transport.size();
    int place = Math.floorMod(transport.rank() - root, size);
    boolean tree = bytes <= PIECE_BYTES;
    int up = tree ? Integer.lowestOneBit(place) : 1;
    int reach = !tree ? 2 : place == 0 ? size : up;
    for (long done = 0; done < bytes; done += PIECE_BYTES) {
      int piece = (int) Math.min(PIECE_BYTES, bytes - done);
      reductions.load(partial, input + done, piece, type, op, size);
      for (int down = 1; down < reach && place + down < size; down *= 2) {
        transport.receive((root + place + down) % size, incoming, piece);
        reductions.combine(partial, incoming, piece, type, op);
      }
      if (place == 0) {
        finish(output + done, piece, type, op);
      } else {
        transport.send((root + place - up) % size, partial, piece);
      }
    }
  }

  /** Each part goes once round the ring, gathering every rank's share, and ends at its owner. */
  void scatter(long input, long output, long partBytes, ElementType type, ReduceOp op) {
    int size = transport.size();
    int rank = transport.rank();
    for (long done = 0; done < partBytes; done += PIECE_BYTES) {
      int piece = (int) Math.min(PIECE_BYTES, partBytes - done);
      for (int step = 1; step <= size; step++) {
        long share = input + Math.floorMod(rank - step, size) * partBytes + done;
        reductions.load(partial, share, piece, type, op, size);
        if (step > 1) {
          reductions.combine(partial, incoming, piece, type, op);
        }
        if (step < size) {
          transport.startSend((rank + 1) % size, partial, piece);
          transport.receive((rank + size - 1) % size, incoming, piece);
          transport.finishSend();
        }
      }
      finish(output + done, piece, type, op);
    }
  }

  private void finish(long output, int bytes, ElementType type, ReduceOp op) {
    reductions.finish(partial, bytes, type, op, transport.size());
    OffHeap.copy(output, partial, bytes);
  }
}
