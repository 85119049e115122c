package dev.lockstep.internal.spark.input;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.spark.conf.SparkSettings;
import dev.lockstep.internal.spark.shim.ContextShim;
import dev.lockstep.internal.spark.shim.ScalaBridge;
import dev.lockstep.internal.spark.shim.scheduler.Lineage;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** A Dataset as a job's input. */
public record DatasetInput<T>(Dataset<T> rows) implements Input<T> {
  @Override
  public SparkContext context() {
    return rows.sparkSession().sparkContext();
  }

  @Override
  public SparkSession session() {
    return rows.sparkSession();
  }

  /** What was set on the session after it started counts too. */
  @Override
  public Options options() {
    SparkConf application = ContextShim.conf(context());
    List<Tuple2<String, String>> later = new ArrayList<>();
    ScalaBridge.toJava(rows.sparkSession().conf().getAll().iterator()).forEachRemaining(later::add);
    later.removeIf(
        setting ->
            application.contains(setting._1())
                && application.get(setting._1()).equals(setting._2()));
    return new SparkSettings(application).options().with(SparkSettings.options(later.iterator()));
  }

  @Override
  public Optional<ResourceProfile> executorProfile() {
    return Lineage.executorProfile(rows.rdd());
  }

  /** SQL's shuffle moves encoded rows: that is faster, and the objects need not be serialisable. */
  @Override
  public RDD<T> partitioned(int ranks) {
    RDD<T> rdd = rows.rdd();
    if (!Lineage.fitsBarrierStage(rdd, ranks)) {
      // Adaptive execution has just run the query's shuffles, and a new query would run them again.
      Dataset<T> source =
          Lineage.hasShuffle(rdd) ? rows.sparkSession().createDataset(rdd, rows.encoder()) : rows;
      rdd = source.repartition(ranks).rdd();
    }
    // The optimiser drops a repartition of what it knows to be empty.
    return new RddInput<>(rdd.toJavaRDD()).partitioned(ranks);
  }

  @Override
  public RDD<T> whole() {
    return new RddInput<>(rows.rdd().toJavaRDD()).whole();
  }
}
