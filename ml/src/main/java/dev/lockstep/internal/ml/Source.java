package dev.lockstep.internal.ml;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.config.Warnings;
import dev.lockstep.internal.learn.Tally;
import dev.lockstep.internal.spark.attempt.JobSpec;
import dev.lockstep.internal.spark.input.DatasetInput;
import dev.lockstep.internal.spark.input.RddInput;
import dev.lockstep.internal.spark.resident.ResidentDataTracker;
import dev.lockstep.internal.spark.shim.JobLabel;
import java.util.OptionalInt;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.ml.param.Params;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;

/** All that decides what a fit loads, and where. */
final class Source {
  private static final long DEFAULT_TILE_BYTES = 1 << 20;
  private static final long MAX_TILE_BYTES = 256 << 20;

  private final Dataset<Row> selected;
  private final String estimator;
  private final Columns columns;
  private final OptionalInt ranks;
  private final Options options;
  private final long tileBytes;

  /** {@code tileMegabytes} is MLlib's {@code maxBlockSizeInMB}, where 0 leaves the choice to us. */
  Source(Dataset<?> dataset, Columns columns, Params estimator, double tileMegabytes) {
    this.selected = columns.select(dataset);
    this.estimator = estimator.uid();
    this.columns = columns;
    this.ranks = RankParams.ranksOf(estimator);
    this.options = new DatasetInput<>(selected).options().with(RankParams.optionsOf(estimator));
    long wanted =
        tileMegabytes > 0 ? (long) Math.ceil(tileMegabytes * (1 << 20)) : DEFAULT_TILE_BYTES;
    // A tile that is streamed must fit beside those that stay.
    long cap = options.get(Setting.MAX_DEVICE_MEMORY).orElse(Long.MAX_VALUE);
    this.tileBytes = Math.min(wanted, Math.min(MAX_TILE_BYTES, cap / 32));
  }

  /** Returns the uid, which an estimator's copies share. */
  String estimator() {
    return estimator;
  }

  /** Under adaptive execution, the first call runs the query's shuffles. */
  RDD<InternalRow> rows() {
    return JobLabel.during(
        selected.sparkSession().sparkContext(),
        estimator + ": load",
        () -> JobSpec.prepare(() -> selected.queryExecution().toRdd()));
  }

  ResidentDataTracker<InternalRow, Tally> load() {
    RDD<InternalRow> rows = rows();
    // Spark reuses the object of a row, so a shuffle needs copies.
    JavaRDD<InternalRow> input =
        rows.isBarrier() ? rows.toJavaRDD().map(InternalRow::copy) : rows.toJavaRDD();
    try {
      ResidentDataTracker<InternalRow, Tally> data =
          ResidentDataTracker.load(
              new JobSpec<>(estimator, new RddInput<>(input), ranks, options),
              null,
              new RowReader.Loader(columns, selected.schema().fields()[0].dataType(), tileBytes));
      if (data.lacksGpus()) {
        Warnings.once(
            "Lockstep's estimators run on CPUs, since Spark assigned no GPU and none was found. Set spark.executor.resource.gpu.amount, or %s=cpu if this is meant."
                .formatted(Setting.BACKEND));
      }
      return data;
    } catch (LockstepException e) {
      throw e.getCause() instanceof BadRowException bad
          ? new IllegalArgumentException(bad.getMessage(), e)
          : e;
    }
  }

  boolean loadsSameAs(Source other) {
    return columns.equals(other.columns)
        && ranks.equals(other.ranks)
        && options.equals(other.options)
        && tileBytes == other.tileBytes
        && Plans.areSame(selected, other.selected);
  }
}
