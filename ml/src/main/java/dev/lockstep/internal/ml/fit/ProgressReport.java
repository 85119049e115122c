package dev.lockstep.internal.ml.fit;

import dev.lockstep.barrier.CurrentRank;
import dev.lockstep.internal.ml.train.Progress;
import java.util.concurrent.TimeUnit;

/** Shows a fit's progress in the tab, and now and then in the log of rank 0's executor. */
public final class ProgressReport implements Progress {
  private static final long LOG_NANOS = TimeUnit.SECONDS.toNanos(10);

  private final String estimator;
  private long logged = System.nanoTime();

  private ProgressReport(String estimator) {
    this.estimator = estimator;
  }

  /** Only rank 0 reports. */
  public static Progress onRank(int rank, String estimator) {
    return rank == 0 ? new ProgressReport(estimator) : (iteration, maxIter, loss) -> {};
  }

  @Override
  public void reached(int iteration, int maxIter, double loss) {
    CurrentRank.reportProgress(estimator, iteration, maxIter, loss);
    if (System.nanoTime() - logged > LOG_NANOS) {
      logged = System.nanoTime();
      FitReport.LOG.info(
          "{} has done {} of at most {} steps{}.",
          estimator,
          iteration,
          maxIter,
          Double.isNaN(loss) ? "" : ", with the loss " + loss);
    }
  }
}
