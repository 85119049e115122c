package dev.lockstep.internal.ml.fit;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.spark.shim.mllib.Sizes;
import java.util.Locale;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The line in which the driver says how a fit got its rows, and where its time went. */
final class FitReport {
  /** Users configure it by this name, so it is not that of an internal class. */
  static final Logger LOG = LoggerFactory.getLogger("dev.lockstep.ml");

  private final String estimator;
  private final long start = System.nanoTime();
  private String rows = "";
  private String ranks = "";
  private long loadNanos;
  private long runNanos;

  FitReport(String estimator) {
    this.estimator = estimator;
  }

  /** {@code how} is a sentence. */
  void loaded(RowStats stats, String how, boolean spilled) {
    loadNanos = System.nanoTime() - start;
    rows =
        "%d rows of %d features, stored %s in %s%s. %s"
            .formatted(
                stats.rows(),
                stats.features(),
                stats.isSparse() ? "sparse" : "dense",
                Sizes.format(stats.sizes().stored()),
                spilled ? ", part of it spilled to host memory" : "",
                how);
  }

  void ran(int count, String backend, long nanos) {
    ranks = "%d rank(s) of the %s backend".formatted(count, backend);
    runNanos += nanos;
  }

  /** Says nothing of a fit that ended before its ranks had run. */
  void log() {
    if (!ranks.isEmpty()) {
      long rest = System.nanoTime() - start - loadNanos - runNanos;
      LOG.info(
          "{} took {} to get its rows, {} on {}, and {} on the driver. It had {}",
          estimator,
          seconds(loadNanos),
          seconds(runNanos),
          ranks,
          seconds(rest),
          rows);
    }
  }

  private static String seconds(long nanos) {
    return String.format(Locale.ROOT, "%.2f s", nanos / 1e9);
  }
}
