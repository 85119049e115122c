package dev.lockstep.internal.ml.load;

import dev.lockstep.ElementType;
import dev.lockstep.LockstepException;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.LockstepJob;
import dev.lockstep.barrier.SummarizedData;
import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.ops.Passes;
import dev.lockstep.internal.spark.shim.mllib.input.QueryRows;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.ml.param.Params;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The query that a fit reads, and all else that decides what is loaded and where. */
public final class RowSource {
  private static final Logger LOG = LoggerFactory.getLogger(RowSource.class);
  private static final AtomicBoolean WARNED_OF_CPUS = new AtomicBoolean();
  private static final long DEFAULT_TILE_BYTES = 1 << 20;
  private static final long MAX_TILE_BYTES = 256 << 20;

  private final Dataset<?> dataset;
  private final Dataset<Row> selected;
  private final String estimator;
  private final Layout layout;
  private final Passes.Forecast forecast;
  private volatile String path = "";

  /** How a query's rows are checked, cut into tiles and spread over the ranks. */
  record Layout(Columns columns, int ranks, Map<String, String> options, long tileBytes) {}

  /** {@code tileMegabytes} is MLlib's {@code maxBlockSizeInMB}, where 0 leaves the choice to us. */
  public RowSource(
      Dataset<?> dataset,
      Columns columns,
      Params estimator,
      double tileMegabytes,
      Passes.Forecast forecast) {
    this.dataset = dataset;
    this.forecast = forecast;
    this.selected = columns.select(dataset);
    this.estimator = estimator.uid();
    Map<String, String> options = RankParams.optionsFor(selected, estimator);
    long wanted =
        tileMegabytes > 0 ? (long) Math.ceil(tileMegabytes * (1 << 20)) : DEFAULT_TILE_BYTES;
    // A tile that is streamed must fit beside those that stay.
    String capText = options.getOrDefault("maxDeviceMemory", "auto");
    long cap =
        capText.equalsIgnoreCase("auto")
            ? Long.MAX_VALUE
            : JavaUtils.byteStringAsBytes(StringUtils.deleteWhitespace(capText));
    long tileBytes = Math.min(wanted, Math.min(MAX_TILE_BYTES, cap / 32));
    this.layout = new Layout(columns, RankParams.getRanks(estimator), options, tileBytes);
  }

  /** Returns the uid, which an estimator's copies share. */
  String estimator() {
    return estimator;
  }

  /** Returns the type that the option {@code computeType} names. */
  public ElementType computeType() {
    return layout.options.getOrDefault("computeType", "").strip().equalsIgnoreCase("float32")
        ? ElementType.FLOAT32
        : ElementType.FLOAT64;
  }

  Layout layout() {
    return layout;
  }

  /** Returns a sentence on how the last load read the rows. */
  String path() {
    return path;
  }

  SparkContext context() {
    return selected.sparkSession().sparkContext();
  }

  /** Runs a step that plans the query. That can start Spark jobs, which are named as the load's. */
  <R> R plan(Function<Dataset<?>, R> step) {
    return Lockstep.describe(context(), estimator + ": load", () -> step.apply(selected));
  }

  SummarizedData<RowStats> load() {
    FeatureQuery query = FeatureQuery.of(dataset, layout.columns.features());
    QueryRows rows = plan(unused -> query.rows(layout.columns.numbers(dataset)));
    List<String> steps = query.format().steps();
    path =
        "It read them %s%s."
            .formatted(
                rows.path(),
                steps.isEmpty() ? "" : ", and did the work of " + String.join(" and ", steps));
    LockstepJob<InternalRow> job =
        RankParams.job(rows.rows(), estimator, layout.ranks, layout.options);
    try {
      SummarizedData<RowStats> data =
          job.loadAndSummarize(
              new RowReader.Loader(
                  layout.columns,
                  query.format(),
                  rows.fields(),
                  layout.tileBytes,
                  computeType(),
                  forecast));
      if (data.lacksGpus() && !WARNED_OF_CPUS.getAndSet(true)) {
        LOG.warn(
            "Lockstep's estimators run on CPUs, since Spark assigned no GPU and none was found. Set"
                + " spark.executor.resource.gpu.amount, or spark.lockstep.backend=cpu if this is"
                + " meant.");
      }
      return data;
    } catch (LockstepException e) {
      throw e.getCause() instanceof BadRowException bad
          ? new IllegalArgumentException(bad.getMessage(), e)
          : e;
    }
  }
}
