package dev.lockstep.testing;

import static dev.lockstep.ElementType.FLOAT16;
import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.LockstepException;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The contract for failures: a failed job ends with its cause, and the next one works. */
public interface FailureContract {
  Ranks ranks();

  @Test
  default void aRanksExceptionEndsItsPeersWait() {
    assertThat(
            failureOf(
                Map.of(),
                comm -> {
                  comm.barrier();
                  if (comm.rank() == comm.size() - 1) {
                    Thread.sleep(100);
                    throw new IOException("the disk is full");
                  }
                  comm.barrier();
                }))
        .hasMessageContainingAll("IOException", "the disk is full")
        .hasCauseExactlyInstanceOf(IOException.class);
  }

  @Test
  default void aWaitForALateRankTimesOutEvenIfTheTaskCatchesIt() {
    assumeTrue(ranks().size() > 1);
    ranks().check(Communicator::barrier); // So that connecting need not fit in the short timeout.
    assertThat(
            failureOf(
                Map.of("timeout", "1s"),
                comm -> {
                  try (DeviceBuffer buffer = comm.device().allocate(FLOAT64, 10)) {
                    if (comm.rank() == 0) {
                      Eventually.holds(
                          () ->
                              assertThatThrownBy(buffer::toDoubleArray)
                                  .isInstanceOf(LockstepException.class));
                    } else {
                      assertThatThrownBy(() -> comm.allReduce(buffer, SUM).await())
                          .isInstanceOf(LockstepException.class);
                      assertThatThrownBy(buffer::toDoubleArray)
                          .isInstanceOf(LockstepException.class);
                    }
                  }
                }))
        .hasMessageContainingAll(
            "timed out after 1s", "call 1, allReduce of 10 FLOAT64", "spark.lockstep.timeout");
  }

  @Test
  default void aDisagreementFailsAPendingCompletionAndDropsWhatTheTaskKept() {
    assumeTrue(ranks().size() > 1);
    assertThat(
            failureOf(
                Map.of(),
                comm -> {
                  DeviceBuffer data = comm.device().allocate(INT32, 3);
                  comm.device().keep("doubtful", data);
                  // A launch on a split, which the abort must end too.
                  Communicator all = comm.split(0, 0);
                  all.barrier();
                  if (comm.rank() > 0) {
                    all.allReduce(data, SUM).completion().toCompletableFuture().join();
                  } else {
                    Thread.sleep(200);
                    comm.barrier();
                  }
                }))
        .hasMessageContainingAll(
            "different calls", "call 3, barrier", "call 3, allReduce of 3 INT32 by SUM on split");
    ranks().check(comm -> assertThat(comm.device().kept("doubtful")).isEmpty());
  }

  @Test
  default void inStrictModeACallWaitsForItsPeersAndThenWorks() {
    ranks().check(Map.of("strict", "true"), comm -> new Trial(comm, INT32, 5, 10).moves());
  }

  @Test
  default void theNanCheckNamesTheRankAndTheElement() {
    Map<String, String> checked = Map.of("checkNan", "true");
    ranks().check(checked, comm -> new Trial(comm, FLOAT16, 5, 10).reductions(SUM));
    int last = ranks().size() - 1;
    assertThat(
            failureOf(
                checked,
                comm -> comm.allReduce(new float[] {1, comm.rank() == last ? Float.NaN : 1}, SUM)))
        .hasMessageContainingAll(
            "Rank " + last,
            "element 1 of its input of call 1, allReduce",
            "spark.lockstep.checkNan");
    assertThat(failureOf(checked, comm -> comm.broadcast(new double[] {Double.NaN}, 0)))
        .hasMessageContaining("element 0 of its result of call 1, broadcast");
  }

  private Throwable failureOf(Map<String, String> options, Ranks.Check job) {
    Throwable failure = catchThrowable(() -> ranks().check(options, job));
    assertThat(failure).isInstanceOf(LockstepException.class);
    ranks().check(comm -> CollectivesContract.checkAllReduce(comm, INT64, SUM, 10, 0));
    return failure;
  }
}
