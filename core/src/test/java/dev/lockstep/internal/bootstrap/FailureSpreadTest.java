package dev.lockstep.internal.bootstrap;

import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.Communicator;
import dev.lockstep.LockstepException;
import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.RankLostException;
import dev.lockstep.testing.Eventually;
import dev.lockstep.testing.LocalRanks;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests in which Spark kills no task, so each rank must learn of a failure from Lockstep alone. */
@SuppressWarnings("serial") // Its lambdas use its own members.
class FailureSpreadTest {
  private final LocalRanks ranks = LocalRanks.onCpu(4);

  @AfterEach
  void close() {
    ranks.close();
  }

  @Test
  void everyRankGetsTheOriginalCauseAndNoEcho() {
    SplittableRandom random = new SplittableRandom(1);
    for (int job = 0; job < 60; job++) {
      int culprit = random.nextInt(4);
      int lastCall = random.nextInt(3);
      int count = random.nextBoolean() ? 1 : 100_000;
      List<Throwable> failures =
          ranks.failures(
              Map.of(),
              comm -> {
                for (int call = 0; call < 4; call++) {
                  comm.allReduce(new long[count], SUM);
                  if (comm.rank() == culprit && call == lastCall) {
                    throw new IOException("the disk is full");
                  }
                }
              });
      assertThat(failures)
          .as("job %d", job)
          .allSatisfy(failure -> assertThat(failure).hasMessageContaining("the disk is full"));
    }
  }

  @Test
  void aFailureBeforeThePeersHaveJoinedEndsThemToo() {
    for (int job = 0; job < 40; job++) {
      int culprit = job % 4;
      if (job % 8 < 4) {
        ranks.check(Communicator::barrier);
      }
      assertThatThrownBy(
              () ->
                  ranks.check(
                      comm -> {
                        if (comm.rank() == culprit) {
                          throw new IOException("the disk is full");
                        }
                        comm.barrier();
                      }))
          .hasMessageContaining("the disk is full");
    }
  }

  @Test
  void killingTheTasksEndsTheirWaits() {
    List<Throwable> failures =
        ranks.failures(
            Map.of(),
            comm -> {
              comm.barrier();
              if (comm.rank() == 0) {
                ranks.killed.set(true);
                awaitFailure(comm);
              }
              comm.barrier();
            });
    assertThat(failures)
        .allSatisfy(failure -> assertThat(failure).hasMessageContaining("Spark killed its task"));
  }

  @Test
  void anInterruptEndsAWait() {
    List<Throwable> failures =
        ranks.failures(
            Map.of(),
            comm -> {
              comm.barrier();
              if (comm.rank() == 2) {
                Thread.currentThread().interrupt();
              } else {
                awaitFailure(comm);
              }
              comm.barrier();
            });
    assertThat(failures)
        .allSatisfy(
            failure -> assertThat(failure).hasMessageContainingAll("Rank 2", "interrupted"));
  }

  @Test
  void aTimeoutSaysWhereEveryRankIs() {
    ranks.check(Communicator::barrier);
    List<Throwable> failures =
        ranks.failures(
            Map.of("timeout", "500ms"),
            comm -> {
              if (comm.rank() != 1) {
                awaitFailure(comm);
              }
              comm.barrier();
            });

    assertThat(failures)
        .allSatisfy(
            failure ->
                assertThat(failure)
                    .isInstanceOf(LockstepTimeoutException.class)
                    .hasMessageContainingAll(
                        "timed out after 500ms",
                        "Rank 1 (executor e1, host 127.0.0.1) is at call 1, barrier",
                        "ranks 0, 2 and 3 have made no call yet"));
  }

  @Test
  void anExecutorThatShutsDownFailsItsJob() {
    CountDownLatch running = new CountDownLatch(4);
    List<CompletableFuture<Boolean>> tasks =
        ranks.start(
            Map.of(),
            comm -> {
              running.countDown();
              awaitFailure(comm);
              return true;
            });
    Eventually.holds(() -> assertThat(running.getCount()).isZero());
    ranks.stopExecutor(3);
    tasks.forEach(
        task ->
            assertThatThrownBy(task::join)
                .hasMessageContaining("shutting down")
                .hasCauseInstanceOf(RankLostException.class));
  }

  @Test
  void aCauseThatCannotTravelLeavesItsTextAndItsStack() {
    class Attached extends Exception {
      final Object socket = new Object();
    }
    List<Throwable> failures =
        ranks.failures(
            Map.of(),
            comm -> {
              if (comm.rank() == 3) {
                throw new Attached();
              }
              comm.barrier();
            });
    assertThat(failures.get(3)).hasCauseInstanceOf(Attached.class);
    assertThat(failures.get(1).getCause()).hasMessageContaining("Attached");
    assertThat(failures.get(1).getCause().getStackTrace())
        .isEqualTo(failures.get(3).getCause().getStackTrace());
  }

  private static void awaitFailure(Communicator comm) {
    Eventually.holds(
        () ->
            assertThatThrownBy(() -> comm.device().allocate(INT8, 0).close())
                .isInstanceOf(LockstepException.class));
  }

  /** Spark ends an executor whose task throws an exception with such an error among its causes. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPeersErrorArrivesAsAnExceptionWithItsTextAndTrace(boolean wrapped) {
    StackOverflowError error = new StackOverflowError("too deep");
    List<Throwable> failures =
        ranks.failures(
            Map.of(),
            comm -> {
              comm.barrier();
              if (comm.rank() == 1 && wrapped) {
                throw new IllegalStateException("a worker died", error);
              } else if (comm.rank() == 1) {
                throw error;
              }
              comm.barrier();
            });
    assertThat(failures.get(1)).rootCause().isSameAs(error);
    for (int peer : new int[] {0, 2, 3}) {
      for (Throwable cause = failures.get(peer); cause != null; cause = cause.getCause()) {
        assertThat(cause).isNotInstanceOf(Error.class);
      }
      assertThat(failures.get(peer))
          .rootCause()
          .hasMessage("java.lang.StackOverflowError: too deep")
          .extracting(cause -> cause.getStackTrace()[0].getLineNumber())
          .isEqualTo(error.getStackTrace()[0].getLineNumber());
    }
  }
}
