package dev.lockstep.internal.spark;

import dev.lockstep.internal.Options;
import dev.lockstep.internal.Setting;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;

/** A Dataset as a job's input. Only this class needs Spark SQL. */
public record DatasetInput<T>(Dataset<T> rows) implements Input<T> {
  @Override
  public SparkContext context() {
    return rows.sparkSession().sparkContext();
  }

  /** What was set on the session after it started counts too. */
  @Override
  public Options options() {
    Options options = new SparkSettings(context().conf()).options();
    for (Setting<?> setting : Setting.ALL) {
      scala.Option<String> value = rows.sparkSession().conf().getOption(setting.toString());
      if (value.isDefined()) {
        options = options.with(setting.key(), value.get());
      }
    }
    return options;
  }

  /** SQL's shuffle moves encoded rows: that is faster, and the objects need not be serialisable. */
  @Override
  public RDD<T> partitioned(int ranks) {
    RDD<T> rdd =
        RddInput.fitsBarrierStage(rows.rdd(), ranks) ? rows.rdd() : rows.repartition(ranks).rdd();
    // The optimiser drops a repartition of what it knows to be empty.
    return new RddInput<>(rdd.toJavaRDD()).partitioned(ranks);
  }
}
