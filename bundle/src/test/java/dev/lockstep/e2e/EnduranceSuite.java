package dev.lockstep.e2e;

import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ElementType.INT8;
import static dev.lockstep.ReduceOp.SUM;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.testing.CollectivesContract;
import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** An executor holds no more after many jobs than after a few. It reads /proc. */
@EnabledOnOs(OS.LINUX)
@Tag(Submission.FULL)
class EnduranceSuite {

  @Test
  void fiveHundredJobsLeaveWhatTenDid() {
    assertNoGrowth(10, 500, EnduranceSuite::job);
  }

  @Test
  void failedJobsLeaveNothing() {
    assertNoGrowth(
        2,
        12,
        () -> {
          assertThatThrownBy(
                  () ->
                      App.job(App.defaultRanks())
                          .foreach(
                              (comm, rows) -> {
                                comm.allReduce(comm.device().allocate(INT8, 1 << 20), SUM);
                                throw new IOException("the disk is full");
                              }))
              .hasMessageContaining("the disk is full");
          job();
        });
  }

  private static void assertNoGrowth(int few, int many, Runnable job) {
    Holdings.assertNoGrowth(few, many, true, unused -> job.run());
  }

  private static void job() {
    App.job(App.defaultRanks())
        .foreach((comm, rows) -> CollectivesContract.checkAllReduce(comm, INT64, SUM, 1000, 0));
  }
}
