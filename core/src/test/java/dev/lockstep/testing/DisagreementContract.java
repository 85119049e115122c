package dev.lockstep.testing;

import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ReduceOp.MAX;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.Graph;
import dev.lockstep.LockstepException;
import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The contract for ranks that make different calls: the job fails, and the error shows both sides.
 * It needs two ranks or more.
 */
public interface DisagreementContract {
  Ranks ranks();

  /** What rank 0 does, what the others do, and what the error says of each. */
  record Case(String first, Step byFirst, String others, Step byOthers) implements Serializable {
    @Override
    public String toString() {
      return first + " against " + others;
    }
  }

  /** A rank's calls, on a buffer of 10 FLOAT64. */
  interface Step extends Serializable {
    void make(Communicator comm, DeviceView data);
  }

  static Stream<Case> cases() {
    String sum = "at call 2, allReduce of 10 FLOAT64 by SUM";
    Step allReduce = (comm, data) -> comm.allReduce(data, SUM);
    Step nothing = (comm, data) -> {};
    Step send = (comm, data) -> comm.send(data, 1);
    return Stream.of(
        new Case(
            "is at call 2, broadcast of 10 FLOAT64",
            (comm, data) -> comm.broadcast(data, 0),
            sum,
            allReduce),
        new Case(
            "allReduce of 10 INT64",
            (comm, data) -> comm.allReduce(data.reinterpret(INT64), SUM),
            sum,
            allReduce),
        new Case(
            "allReduce of 9 FLOAT64",
            (comm, data) -> comm.allReduce(data.view(0, 9), SUM),
            sum,
            allReduce),
        new Case("by MAX", (comm, data) -> comm.allReduce(data, MAX), sum, allReduce),
        new Case(
            "from rank 0",
            (comm, data) -> comm.broadcast(data, 0),
            "from rank 1",
            (comm, data) -> comm.broadcast(data, 1)),
        new Case("has returned after call 1, barrier", nothing, sum, allReduce),
        new Case("send of 10 FLOAT64 to rank 1", send, "returned after call 1", nothing),
        new Case(
            "send of 10 FLOAT64 to rank 1",
            send,
            "at call 2, barrier",
            (comm, data) -> comm.barrier()),
        new Case(
            "send of 10 FLOAT64 to rank 1",
            send,
            "receive of 5 FLOAT64 from rank 0",
            (comm, data) -> comm.receive(data.view(0, 5), 0)),
        new Case(
            "send of 10 FLOAT64 to rank 1",
            send,
            "send of 10 FLOAT64 to rank 0",
            (comm, data) -> comm.send(data, 0)),
        new Case(
            "allGatherObjects",
            (comm, data) -> comm.allGatherObjects("x"),
            "broadcastObject",
            (comm, data) -> comm.broadcastObject("x", 1)),
        new Case(
            "sending [2",
            (comm, data) -> comm.scatter(data.view(0, 2L * comm.size()), data.view(0, 2), 0),
            "receiving [3",
            (comm, data) -> comm.scatter(null, data.view(0, 3), 0)),
        new Case(
            "by SUM, on byte 0 of window 1 and byte 0 of window 1",
            (comm, data) -> comm.allReduce(window(comm).view(0, 2), SUM),
            "by SUM, on byte 8 of window 1 and byte 8 of window 1",
            (comm, data) -> comm.allReduce(window(comm).view(1, 2), SUM)),
        new Case(
            "by SUM, on byte 0 of window 1 and byte 0 of window 2",
            (comm, data) -> comm.allReduce(window(comm), window(comm), SUM),
            "by SUM, on byte 0 of window 1 and no window",
            (comm, data) -> comm.allReduce(List.of(window(comm), window(comm)).get(0), data, SUM)),
        new Case(
            "from each rank, on no window and byte 0 of window 1",
            (comm, data) -> comm.allGather(data.view(0, 1), window(comm).view(0, comm.size())),
            "from each rank, on no window and byte 8 of window 1",
            (comm, data) -> comm.allGather(data.view(0, 1), window(comm).view(1, comm.size()))),
        new Case(
            "on byte 0 of window 1 and byte 0 of window 2, sending",
            (comm, data) ->
                comm.allToAll(window(comm).view(0, comm.size()), window(comm).view(0, comm.size())),
            "on byte 8 of window 1 and byte 0 of window 2, sending",
            (comm, data) ->
                comm.allToAll(
                    window(comm).view(1, comm.size()), window(comm).view(0, comm.size()))),
        new Case(
            "is at call 2, allReduce of 10 FLOAT64 by SUM in the capture of graph 1",
            (comm, data) -> sum(comm, data).launch(),
            sum + ".",
            allReduce),
        new Case(
            "is at call 3, allReduce of 10 FLOAT64 by SUM in a launch of graph 1",
            (comm, data) -> sum(comm, data).launch(),
            "returned after call 2",
            (comm, data) -> sum(comm, data).close()),
        new Case(
            "in a launch of graph 1",
            (comm, data) -> List.of(sum(comm, data), sum(comm, data)).get(0).launch(),
            "in a launch of graph 2",
            (comm, data) -> List.of(sum(comm, data), sum(comm, data)).get(1).launch()));
  }

  /** Returns a graph that is left for the task's end to close. */
  static Graph sum(Communicator comm, DeviceView data) {
    return comm.capture(() -> comm.allReduce(data, SUM));
  }

  /** Returns a buffer that is left for the task's end to free. */
  static DeviceView window(Communicator comm) {
    return comm.allocateWindow(FLOAT64, 10);
  }

  @ParameterizedTest
  @MethodSource("cases")
  default void theJobFailsWithBothSidesThoughTheTasksCatchEverything(Case disagreement) {
    assertThatThrownBy(
            () ->
                ranks()
                    .check(
                        comm -> {
                          try (DeviceBuffer data = comm.device().allocate(FLOAT64, 10)) {
                            comm.barrier();
                            (comm.rank() == 0 ? disagreement.byFirst() : disagreement.byOthers())
                                .make(comm, data);
                            data.toDoubleArray();
                          } catch (RuntimeException hidden) {
                            // It must make no difference.
                          }
                        }))
        .isExactlyInstanceOf(LockstepException.class)
        .hasMessageContainingAll(
            "different calls", "ank 0 (executor ", disagreement.first(), disagreement.others());
  }
}
