package dev.lockstep.internal.ml.fit;

import dev.lockstep.ElementType;
import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.SummarizedData;
import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.ml.load.RowCache;
import dev.lockstep.internal.ml.load.RowSource;
import dev.lockstep.internal.ml.ops.Passes;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.HeapBudget;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.apache.spark.ml.param.Params;
import org.apache.spark.sql.Dataset;

/** The driver's side of one fit: it holds the loaded rows, and runs algorithms over them. */
public final class FitRunner implements AutoCloseable {
  private final RowCache.Entry rows;
  private final SparkContext context;
  private final RowStats stats;
  private final String estimator;
  private final ElementType computeType;
  private final MemoryCheck memory;
  private final List<HeapBudget.Reservation> reservations = new ArrayList<>();
  private final FitReport report;
  private boolean released;

  private FitRunner(
      RowCache.Entry rows,
      RowSource source,
      Columns columns,
      String estimator,
      SparkContext context) {
    this.context = context;
    this.memory = new MemoryCheck(UUID.randomUUID().toString(), context.isLocal());
    this.estimator = estimator;
    this.rows = rows;
    this.computeType = source.computeType();
    this.report = new FitReport(estimator);
    List<RowStats> partitions = rows.data().summaries();
    this.stats = RowStats.of(partitions);
    report.loaded(stats, rows.origin(source), rows.data().hasSpilled());
    for (RowStats partition : partitions) {
      if (partition.rows() > 0 && partition.features() != stats.features()) {
        throw new IllegalArgumentException(
            columns.differentLengths(partition.features(), stats.features()));
      }
    }
    if (stats.rows() == 0) {
      throw new IllegalArgumentException(
          "The dataset is empty: column '%s' has 0 rows. A fit needs at least one."
              .formatted(columns.features()));
    }
  }

  /** Loads the rows, or takes them from the {@link RowCache}. */
  public static FitRunner on(
      Dataset<?> dataset,
      Columns columns,
      Params estimator,
      double tileMegabytes,
      Passes.Forecast forecast) {
    RowSource source = new RowSource(dataset, columns, estimator, tileMegabytes, forecast);
    RowCache.Entry rows = RowCache.open(source);
    try {
      return new FitRunner(
          rows, source, columns, estimator.uid(), dataset.sparkSession().sparkContext());
    } catch (RuntimeException | Error e) {
      try (rows) {
        throw e;
      }
    }
  }

  public RowStats stats() {
    return stats;
  }

  /** Refuses rows that have no weight at all. */
  public void checkWeighted(Columns columns) {
    if (stats.weight() == 0) {
      throw new IllegalArgumentException(
          "Column '%s' has the weight 0.0 in all %d rows. At least one must be positive."
              .formatted(columns.weight(), stats.rows()));
    }
  }

  /** Refuses rows that have no direction. */
  public void checkCosineDistance(Columns columns) {
    if (stats.zeroRows() > 0) {
      throw new IllegalArgumentException(
          "Column '%s' has %d vector(s) of zeros, which have no cosine distance. Drop those rows."
              .formatted(columns.features(), stats.zeroRows()));
    }
  }

  /** Refuses a fit that lacks memory. The driver's share of it stays reserved until this closes. */
  public <R extends Serializable> R run(Algorithm<R> algorithm) {
    reservations.add(memory.onDriver(algorithm.footprint(stats)));
    SummarizedData<RowStats> data = rows.data();
    Supplier<List<byte[]>> fit = () -> data.run(partitions -> rankFit(algorithm, partitions));
    long start = System.nanoTime();
    List<byte[]> results =
        Lockstep.describe(context, estimator + ": fit", () -> rows.retryAfterEviction(fit));
    RankFit.Outcome<R> outcome = RankFit.outcome(results.get(0));
    report.ran(results.size(), outcome.backend(), System.nanoTime() - start);
    return outcome.result();
  }

  /** Reserves the driver's heap for what it makes of a result whose size was not known before. */
  public void reserve(Footprint footprint) {
    reservations.add(memory.onDriver(footprint));
  }

  /** Lets go of the rows early, so that the devices are free while the driver works. */
  public void releaseRows() {
    if (!released) {
      released = true;
      rows.close();
    }
  }

  @Override
  public void close() {
    reservations.forEach(HeapBudget.Reservation::close);
    releaseRows();
    report.log();
  }

  /**
   * Sends only the merged statistics, so that an executor's heap does not grow with the partitions.
   */
  private <R extends Serializable> RankFit<R> rankFit(
      Algorithm<R> algorithm, List<RowStats> partitions) {
    long[] counts = partitions.stream().mapToLong(RowStats::storedRows).toArray();
    ElementType real = algorithm.allowsFloat32() ? computeType : ElementType.FLOAT64;
    return new RankFit<>(algorithm, RowStats.of(partitions), counts, real, memory, estimator);
  }
}
