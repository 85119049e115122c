package dev.lockstep.internal.callcheck;

import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ReduceOp.SUM;
import static dev.lockstep.internal.callcheck.CallSignature.NO_ROOT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.lockstep.ReduceOp;
import dev.lockstep.internal.callcheck.CallSignature.FusedLayout;
import dev.lockstep.internal.callcheck.CallSignature.WindowPlace;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** How calls read in messages, and that they reach rank 0 unchanged. */
class CallTest {
  private static final RankSet ALL = new RankSet("", List.of(0, 1));
  private static final RankSet SPLIT = new RankSet("1/0", List.of(3, 2));
  private static final long[] SENT = {1, 2};
  private static final long[] RECEIVED = {1, 0};

  static Stream<Arguments> calls() {
    return Stream.of(
        arguments(call(Operation.ALL_REDUCE, 4, NO_ROOT, SUM), "allReduce of 4 INT32 by SUM"),
        arguments(
            call(Operation.ALL_REDUCE, 4, NO_ROOT, SUM)
                .withPlaces(List.of(new WindowPlace(1, 8), WindowPlace.OUTSIDE))
                .inGroupOf(2),
            "allReduce of 4 INT32 by SUM, on byte 8 of window 1 and no window in a group of 2"),
        arguments(
            call(CallSignature.ofFused(9, SUM, new FusedLayout(2, -2))),
            "allReduceFused of 2 buffers and 9 elements (layout fffffffffffffffe) by SUM"),
        arguments(call(Operation.BROADCAST, 4, 1, null), "broadcast of 4 INT32 from rank 1"),
        arguments(call(Operation.REDUCE, 4, 1, SUM), "reduce of 4 INT32 by SUM to rank 1"),
        arguments(
            call(Operation.ALL_GATHER, 4, NO_ROOT, null), "allGather of 4 INT32 from each rank"),
        arguments(
            call(
                CallSignature.ofUnequalParts(
                    Operation.REDUCE_SCATTER, List.of(1L, 2L), INT32, SUM)),
            "reduceScatter of [1, 2] INT32 to each rank by SUM"),
        arguments(
            call(Operation.ALL_TO_ALL, 0, NO_ROOT, null).withLengths(SENT, RECEIVED),
            "allToAll of INT32, sending [1, 2] and receiving [1, 0]"),
        arguments(
            call(Operation.GATHER, 0, 1, null).withLengths(SENT, RECEIVED),
            "gather of INT32 to rank 1, sending [1, 2] and receiving [1, 0]"),
        arguments(
            call(Operation.SCATTER, 0, 1, null).withLengths(SENT, RECEIVED),
            "scatter of INT32 from rank 1, sending [1, 2] and receiving [1, 0]"),
        arguments(call(Operation.ALLOCATE_WINDOW, 4, NO_ROOT, null), "allocateWindow of 4 INT32"),
        arguments(call(CallSignature.of(Operation.BARRIER)), "barrier"),
        arguments(
            call(CallSignature.of(Operation.BROADCAST_OBJECT, 1)), "broadcastObject from rank 1"),
        arguments(Call.transfer(ALL, Operation.SEND, 1, 4, INT32), "send of 4 INT32 to rank 1"),
        arguments(
            Call.transfer(ALL, Operation.SEND, 1, 4, INT32).inGraph(new Call.InGraph(0, false)),
            "send of 4 INT32 to rank 1 in the capture of a graph"),
        arguments(
            call(Operation.BROADCAST, 4, 1, null).inGraph(new Call.InGraph(2, true)),
            "broadcast of 4 INT32 from rank 1 in a launch of graph 2"),
        arguments(
            Call.transfer(SPLIT, Operation.RECEIVE, 1, 4, INT32),
            "receive of 4 INT32 from rank 2 on split 1/0 of the ranks [3, 2]"));
  }

  @ParameterizedTest
  @MethodSource("calls")
  void aCallReadsTheSameOnItsRankAndOnRankZero(Call call, String text) {
    Call decoded = CallCodec.decode(CallCodec.encode(call));
    assertThat(call).hasToString(text);
    assertThat(decoded).hasToString(text);
    assertThat(decoded.signature()).isEqualTo(call.signature());
  }

  private static Call call(Operation operation, long count, int root, ReduceOp reduction) {
    return call(new CallSignature(operation, count, INT32, reduction, root));
  }

  private static Call call(CallSignature signature) {
    return Call.collective(ALL, signature);
  }
}
