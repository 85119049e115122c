package dev.lockstep.internal.spark.input;

import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.spark.conf.SparkSettings;
import dev.lockstep.internal.spark.shim.ContextShim;
import dev.lockstep.internal.spark.shim.ScalaBridge;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** An input whose rows come from a query, and whose defaults from that query's session. */
interface QueryInput<T> extends Input<T> {
  Dataset<?> query();

  @Override
  default SparkContext context() {
    return session().sparkContext();
  }

  @Override
  default SparkSession session() {
    return query().sparkSession();
  }

  /** What was set on the session after it started counts too. */
  @Override
  default Options options() {
    SparkConf application = ContextShim.conf(context());
    List<Tuple2<String, String>> later = new ArrayList<>();
    ScalaBridge.toJava(session().conf().getAll().iterator()).forEachRemaining(later::add);
    later.removeIf(
        setting ->
            application.contains(setting._1())
                && application.get(setting._1()).equals(setting._2()));
    return new SparkSettings(application).options().with(SparkSettings.options(later.iterator()));
  }
}
