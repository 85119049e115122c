package dev.lockstep.internal.cpu;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;

/** Allreduce over a {@link Transport}, for any number of ranks. */
final class AllReduce {
  /** Small enough that a received piece is still in cache when it is reduced. */
  static final int SCRATCH_BYTES = 256 << 10;

  /** Up to here the number of steps matters more than the bytes sent. */
  static final int DOUBLING_BYTES = 64 << 10;

  private final Transport transport;
  private final Reductions reductions = new Reductions();
  private final long scratch;

  AllReduce(Transport transport, long scratch) {
    this.transport = transport;
    this.scratch = scratch;
  }

  void run(long input, long output, long count, ElementType type, ReduceOp op) {
    int size = transport.size();
    long bytes = count * type.bytes();
    reductions.load(output, input, bytes, type, op, size);
    if (size == 1) {
      return;
    }
    if (bytes <= DOUBLING_BYTES) {
      doubling(output, count, type, op);
    } else {
      ring(output, count, type, op);
    }
    reductions.finish(output, bytes, type, op, size);
  }

  /**
   * Recursive doubling: log2(n) steps, in each of which partners swap all that they have. Each rank
   * beyond the largest power of two first gives its data to a lower rank, and gets the result back
   * from it.
   */
  private void doubling(long data, long count, ElementType type, ReduceOp op) {
    int rank = transport.rank();
    int size = transport.size();
    int bytes = (int) count * type.bytes();
    int powerOfTwo = Integer.highestOneBit(size);
    if (rank >= powerOfTwo) {
      transport.send(rank - powerOfTwo, data, bytes);
      transport.receive(rank - powerOfTwo, data, bytes);
      return;
    }
    boolean hasExtraRank = rank + powerOfTwo < size;
    if (hasExtraRank) {
      receiveAndReduce(rank + powerOfTwo, data, bytes, type, op);
    }
    for (int distance = 1; distance < powerOfTwo; distance *= 2) {
      transport.startSend(rank ^ distance, data, bytes);
      transport.receive(rank ^ distance, scratch, bytes);
      transport.finishSend();
      reductions.combine(data, scratch, bytes, type, op);
    }
    // Partners computed a+b and b+a, whose bits differ only between two kinds of NaN.
    reductions.unifyNans(data, bytes, type);
    if (hasExtraRank) {
      transport.send(rank + powerOfTwo, data, bytes);
    }
  }

  /**
   * Each of n chunks goes round the ring twice: once gathering every rank's part, and once carrying
   * the result. A rank sends under twice the data, whatever n is. One rank finishes each chunk, so
   * all get the same bits.
   */
  private void ring(long data, long count, ElementType type, ReduceOp op) {
    int rank = transport.rank();
    int size = transport.size();
    Chunks chunks = new Chunks(data, count, type.bytes(), size);
    transport.expect(count / size * type.bytes());
    int next = (rank + 1) % size;
    int previous = (rank + size - 1) % size;
    for (int step = 0; step < 2 * (size - 1); step++) {
      int outgoing = Math.floorMod(rank - step, size);
      int incoming = Math.floorMod(rank - step - 1, size);
      transport.startSend(next, chunks.address(outgoing), chunks.bytes(outgoing));
      if (step < size - 1) {
        receiveAndReduce(previous, chunks.address(incoming), chunks.bytes(incoming), type, op);
      } else {
        transport.receive(previous, chunks.address(incoming), chunks.bytes(incoming));
      }
      transport.finishSend();
    }
    transport.expect(0);
  }

  private void receiveAndReduce(int peer, long data, long bytes, ElementType type, ReduceOp op) {
    for (long done = 0; done < bytes; done += SCRATCH_BYTES) {
      int piece = (int) Math.min(SCRATCH_BYTES, bytes - done);
      transport.receive(peer, scratch, piece);
      reductions.combine(data + done, scratch, piece, type, op);
    }
  }

  /** Cuts elements into parts whose lengths differ by at most one. */
  private record Chunks(long data, long count, int elementBytes, int parts) {
    long address(int part) {
      return data + (count / parts * part + Math.min(part, count % parts)) * elementBytes;
    }

    long bytes(int part) {
      return address(part + 1) - address(part);
    }
  }
}
