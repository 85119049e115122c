package dev.lockstep.internal.collective;

import static dev.lockstep.internal.callcheck.CallSignature.NO_ROOT;
import static java.util.Objects.requireNonNull;

import dev.lockstep.ReduceOp;
import dev.lockstep.internal.buffer.TaskView;
import dev.lockstep.internal.callcheck.CallSignature;
import dev.lockstep.internal.callcheck.Operation;
import dev.lockstep.internal.spi.comm.CollectivePrimitives;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A view cut into one part for each rank. Making one checks that the lengths add up. */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and the arrays are its own.
record RankSlices(TaskView whole, long[] counts, long[] offsets) {
  /**
   * Cuts a view into equal parts. {@code name} is for errors, such as "The output of allGather".
   */
  static RankSlices equal(String name, TaskView whole, int ranks) {
    if (whole.count() % ranks != 0) {
      throw new IllegalArgumentException(
          "%s has %s elements, which do not divide among %d ranks. Use a multiple, or pass counts."
              .formatted(name, whole, ranks));
    }
    long[] counts = new long[ranks];
    Arrays.fill(counts, whole.count() / ranks);
    return of(name, whole, counts, ranks);
  }

  static RankSlices of(String name, TaskView whole, long @Nullable [] given, int ranks) {
    long[] counts = requireNonNull(given, "The counts are null.").clone();
    long[] offsets = new long[counts.length + 1];
    boolean valid = counts.length == ranks;
    for (int rank = 0; rank < counts.length; rank++) {
      valid &= counts[rank] >= 0 && counts[rank] <= whole.count() - offsets[rank];
      offsets[rank + 1] = offsets[rank] + counts[rank];
    }
    if (!valid || offsets[ranks] != whole.count()) {
      throw new IllegalArgumentException(
          "%s has %s elements, but the counts are %s. Pass one count for each of the %d ranks, none negative, that add up to %d."
              .formatted(name, whole, Arrays.toString(counts), ranks, whole.count()));
    }
    return new RankSlices(whole, counts, offsets);
  }

  long start(int rank) {
    return whole.start() + offsets[rank] * whole.type().bytes();
  }

  long bytes(int rank) {
    return counts[rank] * whole.type().bytes();
  }

  boolean areEqual() {
    return Arrays.stream(counts).allMatch(count -> count == counts[0]);
  }

  /**
   * Returns the signature of a call on these parts. Equal parts have one, with or without counts.
   */
  CallSignature signature(Operation operation, @Nullable ReduceOp op) {
    return areEqual()
        ? new CallSignature(operation, counts[0], whole.type(), op, NO_ROOT)
        : CallSignature.ofUnequalParts(
            operation, Arrays.stream(counts).boxed().toList(), whole.type(), op);
  }

  /** Throws unless a view fits this rank's part, and is that part or lies outside the whole. */
  void checkOwn(String operation, TaskView own, int rank) {
    if (own.type() != whole.type() || own.count() != counts[rank]) {
      throw new IllegalArgumentException(
          "In %s, rank %d's part of %s elements has %d, but its own buffer has %s elements. Use one type and length."
              .formatted(operation, rank, whole, counts[rank], own));
    }
    if (own.overlaps(whole) && own.start() != start(rank)) {
      throw new IllegalArgumentException(
          "The input and the output of %s overlap. To work in place, rank %d passes view(%d, %d) of the longer one."
              .formatted(operation, rank, offsets[rank], counts[rank]));
    }
  }

  /**
   * Returns the view whose place in a window the ranks must agree on: the rank's own buffer, or the
   * whole if it works in place, since each rank's part starts elsewhere.
   */
  TaskView placeOf(TaskView own) {
    return own.overlaps(whole) ? whole : own;
  }

  /** Sends each rank its part. */
  void send(CollectivePrimitives primitives) {
    for (int peer = 0; peer < counts.length; peer++) {
      CollectiveOps.send(primitives, start(peer), bytes(peer), peer);
    }
  }

  /** Receives each part from its rank. */
  void receive(CollectivePrimitives primitives) {
    for (int peer = 0; peer < counts.length; peer++) {
      CollectiveOps.receive(primitives, start(peer), bytes(peer), peer);
    }
  }
}
