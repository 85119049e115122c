package dev.lockstep.e2e;

import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.LockstepException;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Seeded faults at any rank and any point of a job: no hang, no wrong result and no leak. */
@EnabledOnOs(OS.LINUX)
@SuppressWarnings("serial") // Its lambdas use its own members.
class RandomFaultSuite {
  /** As {@code i/n}, where n clusters share the faults. */
  static final String SHARD = "spark.test.shard";

  private static final int FAULTS = 200;
  private static final int STEPS = 3;

  /** With what the job must fail; or nothing, if it must give the right answer. */
  enum Fault {
    EXCEPTION("the disk is full"),
    ERROR("the impossible"),
    OTHER_COUNT("different calls"),
    OTHER_OPERATION("different calls"),
    EARLY_RETURN("different calls"),
    STRAY_SEND("different calls"),
    NO_MEMORY("cannot allocate"),
    INTERRUPT("interrupted"),
    LOST_CONNECTION(""),
    DELAY(""),
    KILL("");

    final String message;

    Fault(String message) {
      this.message = message;
    }
  }

  @Test
  @Timeout(420)
  void twoHundredFaults() {
    String[] shard = App.SPARK.getConf().get(SHARD, "0/1").split("/");
    int share = FAULTS / Integer.parseInt(shard[1]);
    int first = share * Integer.parseInt(shard[0]);
    // An executor dies only before the first measurement, since a new one could not be compared.
    Holdings.assertNoGrowth(20, share, share == FAULTS, job -> run(first + job, job == 1));
  }

  private static void run(int seed, boolean kills) {
    SplittableRandom random = new SplittableRandom(seed);
    Fault fault = kills ? Fault.KILL : Fault.values()[random.nextInt(Fault.KILL.ordinal())];
    int culprit = random.nextInt(2);
    int step = random.nextInt(STEPS);
    int count = random.nextBoolean() ? 1000 : 300_000;
    Supplier<List<long[]>> job =
        () ->
            App.job(2)
                .run(
                    (comm, rows) ->
                        steps(
                            comm,
                            count,
                            comm.rank() == culprit && comm.attempt() == 0 ? step : -1,
                            fault));
    String what = "seed %d: %s on rank %d at step %d".formatted(seed, fault, culprit, step);
    if (fault.message.isEmpty()) {
      assertThat(job.get())
          .as(what)
          .hasSize(2)
          .allSatisfy(range -> assertThat(range).containsExactly(12, 12));
    } else {
      assertThatThrownBy(job::get, what)
          .isInstanceOf(LockstepException.class)
          .as(what)
          .hasMessageContaining(fault.message);
    }
  }

  /** Returns the smallest and the largest element after summing 1 and 2, and doubling twice. */
  private static long[] steps(Communicator comm, int count, int faultyStep, Fault fault)
      throws Exception {
    long[] values = new long[count];
    Arrays.fill(values, comm.rank() + 1);
    try (DeviceBuffer whole = comm.device().allocate(INT64, 300_000)) {
      DeviceView data = whole.view(0, count);
      data.copyFrom(values);
      for (int step = 0; step < STEPS; step++) {
        if (step == faultyStep && fault == Fault.EARLY_RETURN) {
          break;
        } else if (step == faultyStep) {
          commit(fault, comm, data);
        }
        comm.allReduce(data, SUM);
      }
      LongSummaryStatistics result = Arrays.stream(data.toLongArray()).summaryStatistics();
      return new long[] {result.getMin(), result.getMax()};
    }
  }

  private static void commit(Fault fault, Communicator comm, DeviceView data) throws Exception {
    switch (fault) {
      case EXCEPTION -> throw new IOException("the disk is full");
      case ERROR -> throw new AssertionError("the impossible");
      case OTHER_COUNT -> comm.allReduce(data.view(0, 7), SUM);
      case OTHER_OPERATION -> comm.broadcast(data, 0);
      case STRAY_SEND -> comm.send(data, 1 - comm.rank());
      case NO_MEMORY -> comm.device().allocate(INT8, 1L << 50);
      case INTERRUPT -> {
        Thread.currentThread().interrupt();
        Thread.sleep(1);
      }
      case LOST_CONNECTION -> Sabotage.cutConnection(comm);
      case KILL -> Sabotage.signalSelf("KILL");
      default -> Thread.sleep(200);
    }
  }
}
