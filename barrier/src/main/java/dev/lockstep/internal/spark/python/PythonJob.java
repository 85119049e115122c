package dev.lockstep.internal.spark.python;

import dev.lockstep.internal.spark.attempt.JobSpec;
import dev.lockstep.internal.spark.input.ArrowInput;
import dev.lockstep.internal.spark.output.StoredOutput;
import dev.lockstep.internal.spark.shim.FeedRdd;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** What the Python package calls on the driver, through Py4J. */
public final class PythonJob {
  private static final StructType BATCHES =
      new StructType().add("batch", DataTypes.BinaryType, false);

  private final JobSpec<byte[]> job;

  /** With 0 ranks, it takes the default. */
  public PythonJob(Dataset<?> input, int ranks, Map<String, String> options) {
    JobSpec<byte[]> spec = new JobSpec<>(new ArrowInput(input));
    for (Map.Entry<String, String> option : options.entrySet()) {
      spec = spec.withOption(option.getKey(), option.getValue());
    }
    job = ranks == 0 ? spec : spec.withRanks(ranks);
  }

  /** Returns the RDD over which Python maps the function that its workers run. */
  public JavaRDD<byte[]> feed() {
    return new FeedRdd(job.input().context()).toJavaRDD();
  }

  /** Returns each rank's one result. */
  public List<byte[]> run(JavaRDD<byte[]> worker) {
    PythonRank rank = new PythonRank(FeedRdd.prepare(worker.rdd()));
    return job.run((comm, batches) -> rank.stream(comm, batches).toList().get(0));
  }

  /** Returns a DataFrame with a row for each of the ranks' results. */
  public Dataset<Row> store(JavaRDD<byte[]> worker) {
    PythonRank rank = new PythonRank(FeedRdd.prepare(worker.rdd()));
    return StoredOutput.of(
        job,
        BATCHES,
        (comm, batches) ->
            rank.stream(comm, batches)
                .map(batch -> RowFactory.create(new Object[] {batch}))
                .iterator());
  }
}
