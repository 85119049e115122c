package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.LockstepJob;
import dev.lockstep.testing.Eventually;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** DataFrames from {@code toDataset}, and large checkpoints, while two executors die. */
@EnabledOnOs(OS.LINUX)
@Tag(Submission.FULL)
class OutputFaultSuite {
  private final LockstepJob<Integer> job = Lockstep.on(App.numbers(100, 2)).ranks(2);

  @Test
  void storedRowsSurviveOneExecutorAndFilesSurviveAll(@TempDir Path folder) {
    Dataset<Row> inFiles;
    try (CheckpointDirectory directory = new CheckpointDirectory(folder)) {
      inFiles = job.toDataset(Outputs.SCHEMA, Outputs::stamped);
      assertThat(CheckpointDirectory.entries(directory.path())).hasSize(3);
    }
    Dataset<Row> onExecutors = job.toDataset(Outputs.SCHEMA, Outputs::stamped);
    List<Row> before = onExecutors.collectAsList();

    kill(1);
    assertThat(onExecutors.collectAsList()).isEqualTo(before);
    Outputs.assertWhole(onExecutors, 100);

    kill(2);
    Outputs.assertWhole(inFiles, 100);
    assertThatThrownBy(onExecutors::collectAsList)
        .hasMessageContainingAll("are lost", "setCheckpointDir()");
  }

  /** Rank 0 has stored its rows when rank 1 dies. */
  @Test
  void aRetryKeepsNothingOfTheFailedAttempt(@TempDir Path folder) {
    try (CheckpointDirectory directory = new CheckpointDirectory(folder)) {
      String path = directory.path();
      Dataset<Row> rows =
          job.toDataset(
              Outputs.SCHEMA,
              (comm, own) -> {
                Iterator<Row> stamped = Outputs.stamped(comm, own);
                if (comm.attempt() == 0 && comm.rank() == 1) {
                  Eventually.holds(
                      () -> assertThat(CheckpointDirectory.entries(path)).contains("part-0"));
                  Sabotage.signalSelf("KILL");
                }
                return stamped;
              });

      Outputs.assertWhole(rows, 100);
      assertThat(CheckpointDirectory.entries(path)).as("a folder and two files").hasSize(3);
    }
  }

  @Test
  void theRetryResumesFromALargeCheckpoint(@TempDir Path folder) {
    try (CheckpointDirectory directory = new CheckpointDirectory(folder)) {
      List<Boolean> resumed =
          job.run(
              (comm, rows) -> {
                double[] state = new Random(1).doubles(10 << 20).toArray();
                if (comm.attempt() == 0 && comm.rank() == 0) {
                  comm.saveCheckpoint(state);
                  Sabotage.signalSelf("KILL");
                }
                comm.barrier();
                // This attempt's own saves must leave the one that it resumes from.
                comm.saveCheckpoint("later");
                comm.barrier();
                return Arrays.equals(comm.checkpoint(double[].class).orElseThrow(), state);
              });

      assertThat(resumed).containsExactly(true, true);
      assertThat(CheckpointDirectory.entries(directory.path())).isEmpty();
    }
  }

  /** Kills the executors of the first ranks together, and does not wait for others to start. */
  private void kill(int executors) {
    List<Long> pids = job.run((comm, rows) -> ProcessHandle.current().pid()).subList(0, executors);
    List<ProcessHandle> own =
        ProcessHandle.current().descendants().filter(child -> pids.contains(child.pid())).toList();
    assertThat(own).hasSize(executors).allMatch(ProcessHandle::destroyForcibly);
    Eventually.holds(() -> assertThat(own).noneMatch(ProcessHandle::isAlive));
  }
}
