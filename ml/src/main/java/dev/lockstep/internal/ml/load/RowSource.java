package dev.lockstep.internal.ml.load;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.config.Warnings;
import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.spark.attempt.JobSpec;
import dev.lockstep.internal.spark.input.DatasetInput;
import dev.lockstep.internal.spark.input.RddInput;
import dev.lockstep.internal.spark.resident.ResidentDataTracker;
import dev.lockstep.internal.spark.shim.mllib.Queries;
import dev.lockstep.internal.spark.shim.scheduler.JobLabel;
import java.util.OptionalInt;
import java.util.function.Function;
import org.apache.spark.SparkContext;
import org.apache.spark.ml.param.Params;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;

/** The query that a fit reads, and all else that decides what is loaded and where. */
public final class RowSource {
  private static final long DEFAULT_TILE_BYTES = 1 << 20;
  private static final long MAX_TILE_BYTES = 256 << 20;

  private final Dataset<Row> selected;
  private final String estimator;
  private final Layout layout;

  /** How a query's rows are checked, cut into tiles and spread over the ranks. */
  record Layout(Columns columns, OptionalInt ranks, Options options, long tileBytes) {}

  /** {@code tileMegabytes} is MLlib's {@code maxBlockSizeInMB}, where 0 leaves the choice to us. */
  public RowSource(Dataset<?> dataset, Columns columns, Params estimator, double tileMegabytes) {
    this.selected = columns.select(dataset);
    this.estimator = estimator.uid();
    Options options = new DatasetInput<>(selected).options().with(RankParams.optionsOf(estimator));
    long wanted =
        tileMegabytes > 0 ? (long) Math.ceil(tileMegabytes * (1 << 20)) : DEFAULT_TILE_BYTES;
    // A tile that is streamed must fit beside those that stay.
    long cap = options.get(Setting.MAX_DEVICE_MEMORY).orElse(Long.MAX_VALUE);
    long tileBytes = Math.min(wanted, Math.min(MAX_TILE_BYTES, cap / 32));
    this.layout = new Layout(columns, RankParams.ranksOf(estimator), options, tileBytes);
  }

  /** Returns the uid, which an estimator's copies share. */
  String estimator() {
    return estimator;
  }

  Layout layout() {
    return layout;
  }

  SparkContext context() {
    return selected.sparkSession().sparkContext();
  }

  /** Runs a step that plans the query. That can start Spark jobs, which are named as the load's. */
  <R> R plan(Function<Dataset<?>, R> step) {
    return JobLabel.during(
        context(), estimator + ": load", () -> JobSpec.prepare(() -> step.apply(selected)));
  }

  ResidentDataTracker<InternalRow, RowStats> load() {
    RddInput<InternalRow> input = new RddInput<>(plan(Queries::internalRows));
    try {
      ResidentDataTracker<InternalRow, RowStats> data =
          ResidentDataTracker.load(
              new JobSpec<>(estimator, input, layout.ranks, layout.options),
              null,
              new RowReader.Loader(
                  layout.columns, selected.schema().fields()[0].dataType(), layout.tileBytes));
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
}
