package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.LockstepException;
import dev.lockstep.barrier.BlockLoader;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.ResidentData;
import java.io.IOException;
import org.apache.spark.TaskContext;
import org.junit.jupiter.api.Test;

/**
 * One rank beside an idle executor, to which Spark sends loading tasks: it waits for no locality,
 * and bars a task from the executor on which it has failed.
 */
class MisplacedLoadSuite {
  @Test
  void theTasksGrowOnlyWithThePartitions() {
    BlockLoader<Integer> slow =
        (rows, sink) -> {
          Thread.sleep(100);
          Residents.load(rows, sink);
        };
    try (StartedJobs jobs = new StartedJobs();
        ResidentData data = Lockstep.on(App.numbers(60, 60)).ranks(1).load(slow)) {
      assertThat(jobs.tasks()).as("some twice").isBetween(61, 130);
      Residents.assertEachOnce(data.run(Residents::rows), 60);
    }
  }

  @Test
  void aLoaderThatThrowsOnceIsTriedAgainOnItsExecutor() {
    BlockLoader<Integer> flaky =
        (rows, sink) -> {
          if (TaskContext.get().attemptNumber() == 0) {
            throw new IOException("once");
          }
          Residents.load(rows, sink);
        };
    try (ResidentData data = App.job(1).option("queueTimeout", "20s").load(flaky)) {
      Residents.assertEachOnce(data.run(Residents::rows), 1);
    }
  }

  @Test
  void aLoaderThatAlwaysThrowsEndsTheLoadWithItsCause() {
    BlockLoader<Integer> broken =
        (rows, sink) -> {
          throw new IOException("attempt " + TaskContext.get().attemptNumber());
        };
    assertThatThrownBy(() -> App.job(1).option("queueTimeout", "20s").load(broken))
        .isExactlyInstanceOf(LockstepException.class)
        .rootCause()
        .isExactlyInstanceOf(IOException.class)
        .hasMessage("attempt 3");
  }
}
