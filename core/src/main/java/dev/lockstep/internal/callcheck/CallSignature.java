package dev.lockstep.internal.callcheck;

import static java.util.Objects.requireNonNull;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What every rank of a collective must pass alike. It becomes text only for an error or a trace,
 * because formatting costs more than a small collective.
 *
 * @param count the number of elements, or of each rank's in equal parts; 0 where it does not apply
 * @param root {@link #NO_ROOT} for an operation without one
 * @param unequalCounts the length of each rank's part, where all ranks know them and they differ
 * @param fused null unless it is a fused allreduce
 * @param places where its buffers lie; empty unless one of them is in a symmetric window
 * @param groupSize how many collectives of its communicator start together
 */
public record CallSignature(
    Operation operation,
    long count,
    @Nullable ElementType type,
    @Nullable ReduceOp reduction,
    int root,
    List<Long> unequalCounts,
    @Nullable FusedLayout fused,
    List<WindowPlace> places,
    int groupSize) {
  public static final int NO_ROOT = -1;

  /** The buffers of a fused allreduce: their number, and a hash of their types and lengths. */
  public record FusedLayout(int buffers, long hash) {}

  /** A buffer's offset in bytes in a symmetric window. A communicator's windows count from 1. */
  public record WindowPlace(int window, long offset) {
    public static final WindowPlace OUTSIDE = new WindowPlace(0, 0);

    @Override
    public String toString() {
      return equals(OUTSIDE) ? "no window" : "byte %d of window %d".formatted(offset, window);
    }
  }

  public CallSignature(
      Operation operation,
      long count,
      @Nullable ElementType type,
      @Nullable ReduceOp reduction,
      int root) {
    this(operation, count, type, reduction, root, List.of(), null, List.of(), 1);
  }

  /** Returns the signature of a call whose buffers are Lockstep's own, such as a barrier. */
  public static CallSignature of(Operation operation, int root) {
    return new CallSignature(operation, 0, null, null, root);
  }

  public static CallSignature of(Operation operation) {
    return of(operation, NO_ROOT);
  }

  /** Returns the signature of a fused allreduce of {@code count} elements in all. */
  public static CallSignature ofFused(long count, ReduceOp reduction, FusedLayout layout) {
    return new CallSignature(
        Operation.ALL_REDUCE_FUSED,
        count,
        null,
        reduction,
        NO_ROOT,
        List.of(),
        layout,
        List.of(),
        1);
  }

  /** Returns the signature of an allGather or a reduceScatter whose parts differ in length. */
  public static CallSignature ofUnequalParts(
      Operation operation, List<Long> counts, ElementType type, @Nullable ReduceOp reduction) {
    return new CallSignature(operation, 0, type, reduction, NO_ROOT, counts, null, List.of(), 1);
  }

  CallSignature withPlaces(List<WindowPlace> located) {
    return new CallSignature(
        operation, count, type, reduction, root, unequalCounts, fused, located, groupSize);
  }

  CallSignature withGroupSize(int calls) {
    return new CallSignature(
        operation, count, type, reduction, root, unequalCounts, fused, places, calls);
  }

  @Override
  public String toString() {
    return operation.methodName()
        + arguments()
        + (places.isEmpty()
            ? ""
            : places.stream()
                .map(WindowPlace::toString)
                .collect(Collectors.joining(" and ", ", on ", "")))
        + (groupSize > 1 ? " in a group of " + groupSize : "");
  }

  private String arguments() {
    String elements =
        " of " + (unequalCounts.isEmpty() ? Long.toString(count) : unequalCounts) + " " + type;
    return switch (operation) {
      case ALL_REDUCE -> elements + " by " + reduction;
      case ALL_REDUCE_FUSED ->
          " of %s buffers and %s elements (layout %x) by %s"
              .formatted(requireNonNull(fused).buffers(), count, fused.hash(), reduction);
      case BROADCAST -> elements + " from rank " + root;
      case REDUCE -> elements + " by " + reduction + " to rank " + root;
      case ALL_GATHER -> elements + " from each rank";
      case REDUCE_SCATTER -> elements + " to each rank by " + reduction;
      case ALL_TO_ALL -> " of " + type;
      case GATHER -> " of " + type + " to rank " + root;
      case SCATTER -> " of " + type + " from rank " + root;
      case SEND, RECEIVE, ALLOCATE_WINDOW -> elements;
      case BROADCAST_OBJECT, ALL_REDUCE_OBJECTS -> " from rank " + root;
      case BARRIER, BATCHES, SPLIT, ALL_GATHER_OBJECTS, RETURN -> "";
    };
  }
}
