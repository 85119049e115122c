package dev.lockstep.internal.spark.output;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Shard;
import dev.lockstep.barrier.RankFunction;
import dev.lockstep.barrier.ShardFunction;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spark.attempt.JobSpec;
import dev.lockstep.internal.spark.job.DriverCleaner;
import dev.lockstep.internal.spark.job.JobContext;
import dev.lockstep.internal.spark.resident.ResidentDataTracker;
import dev.lockstep.internal.spark.shim.TaskShim;
import dev.lockstep.internal.spark.shim.scheduler.PreferredLocationRdd;
import dev.lockstep.internal.spark.shim.sql.CatalystRdds;
import dev.lockstep.internal.spark.shim.sql.EncodedRows;
import dev.lockstep.internal.spark.storage.PartitionStore;
import dev.lockstep.internal.util.Cleanup;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.rdd.RDD;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The part of {@code toDataset} that the driver runs. The DataFrame reads what one successful stage
 * has stored, and has no lineage. A barrier stage in its lineage would make Spark refuse {@code
 * first} and {@code union}, and after a loss Spark would mix the rows of two runs.
 */
public final class StoredOutput {
  private final SparkSession session;
  private final SparkContext context;
  private final StructType schema;
  private @Nullable OutputWriter latest;

  /** Frees a store. It must not refer to the rows, or they would never be collected. */
  private static final class Release extends SparkListener implements Runnable {
    private final SparkContext context;
    private final PartitionStore store;

    Release(SparkContext context, PartitionStore store) {
      this.context = context;
      this.store = store;
    }

    @Override
    public void onApplicationEnd(SparkListenerApplicationEnd end) {
      store.delete(context);
    }

    @Override
    public void run() {
      store.delete(context);
      context.removeSparkListener(this);
    }
  }

  /** The body of a task that reads a partition, given its number. */
  private record Reader(OutputWriter writer) implements FlatMapFunction<Integer, InternalRow> {
    @Override
    public Iterator<InternalRow> call(Integer number) {
      Wait wait =
          WaitPolicy.of(
                  "A task",
                  writer.options(),
                  Setting.TIMEOUT,
                  TaskShim.killCheck(TaskContext.get()))
              .start("rows that toDataset() stored");
      return EncodedRows.decode(writer.store().read(number, wait), writer.schema().fields().length);
    }
  }

  private StoredOutput(SparkSession session, StructType schema) {
    this.session = session;
    this.context = session.sparkContext();
    this.schema = schema;
  }

  /** Runs a job, and returns the rows of its ranks. */
  public static <T> Dataset<Row> of(
      JobSpec<T> job, StructType schema, RankFunction<T, Iterator<Row>> function) {
    StoredOutput output = new StoredOutput(job.input().session(), schema);
    return output.store(
        function,
        () ->
            job.run(
                "toDataset",
                context -> {
                  OutputWriter writer = output.nextWriter(context);
                  return (comm, rows) -> writer.write(comm, function.call(comm, rows));
                }));
  }

  /** The same over resident data. */
  public static Dataset<Row> of(
      ResidentDataTracker<?, ?> data,
      StructType schema,
      ShardFunction<Shard, Iterator<Row>> function) {
    StoredOutput output = new StoredOutput(data.session(), schema);
    return output.store(
        function,
        () ->
            data.run(
                data.job().name() + ": toDataset",
                List.of(),
                summaries -> {
                  OutputWriter writer = output.nextWriter(data.job());
                  return (comm, shards) -> writer.write(comm, function.call(comm, shards.get(0)));
                }));
  }

  private Dataset<Row> store(Object function, Supplier<List<byte[]>> job) {
    requireNonNull(schema, "The schema is null.");
    requireNonNull(function, "The function is null.");
    // Spark refuses some schemas, which should not take a whole run to find out.
    Dataset<Row> unused = session.createDataFrame(List.<Row>of(), schema);
    try {
      return read(OutputWriter.results(job.get()));
    } catch (RuntimeException | Error e) {
      Cleanup.after(e, this::discard);
      throw e;
    }
  }

  /** Returns the writer of the next stage. The one before it has failed, or was misplaced. */
  private OutputWriter nextWriter(JobContext job) {
    discard();
    boolean replicate = job.cluster().executors().size() > 1;
    latest = new OutputWriter(schema, PartitionStore.create(context, replicate), job.options());
    return latest;
  }

  private void discard() {
    if (latest != null) {
      latest.store().delete(context);
    }
  }

  private Dataset<Row> read(List<OutputWriter.Written> partitions) {
    OutputWriter writer = requireNonNull(latest);
    JavaSparkContext spark = JavaSparkContext.fromSparkContext(context);
    List<Integer> numbers = partitions.stream().map(OutputWriter.Written::number).toList();
    JavaRDD<Integer> each =
        numbers.isEmpty() ? spark.emptyRDD() : spark.parallelize(numbers, numbers.size());
    RDD<InternalRow> rows = each.flatMap(new Reader(writer)).rdd();
    Release release = new Release(context, writer.store());
    DriverCleaner.register(rows, release);
    if (writer.store() instanceof PartitionStore.InFolder) {
      context.addSparkListener(release);
      return CatalystRdds.dataFrame(session, rows, schema);
    }
    List<String> locations = partitions.stream().map(OutputWriter.Written::location).toList();
    return CatalystRdds.dataFrame(session, new PreferredLocationRdd<>(rows, locations), schema);
  }
}
