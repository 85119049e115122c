package dev.lockstep.internal.spark.shim.mllib.tuning;

import dev.lockstep.internal.spark.shim.mllib.plan.SparkMember;
import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.ml.param.Params;
import org.apache.spark.ml.tuning.ValidatorParams$;
import org.apache.spark.ml.util.DefaultParamsReader;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.SparkSession;
import scala.Tuple4;

/**
 * A reader of validators that returns Lockstep's, whichever was saved. MLlib's own readers accept
 * only the name of MLlib's class.
 */
public final class ValidatorReader<T extends Params> extends MLReader<T> {
  private static final String GRID = "estimatorParamMaps";

  /** It takes a context in Spark 3.5, and a session in Spark 4. */
  private static final SparkMember LOAD =
      SparkMember.named("loadImpl", 3, ValidatorParams$.class.getName());

  private final Class<T> stock;
  private final Function<String, T> ours;

  public ValidatorReader(Class<T> stock, Function<String, T> ours) {
    this.stock = stock;
    this.ours = ours;
  }

  @Override
  public T load(String path) {
    Object spark = LOAD.takes(SparkSession.class) ? sparkSession() : sc();
    // An empty name of a class turns off MLlib's check.
    var saved = (Tuple4<?, ?, ?, ?>) LOAD.call(ValidatorParams$.MODULE$, path, spark, "");
    var metadata = (DefaultParamsReader.Metadata) saved._1();
    T validator = ours.apply(metadata.uid());
    if (!List.of(stock.getName(), validator.getClass().getName()).contains(metadata.className())) {
      throw new IllegalArgumentException(
          "%s holds a %s, not a %s. Load it with that class."
              .formatted(path, metadata.className(), stock.getSimpleName()));
    }
    validator.set("estimator", saved._2());
    validator.set("evaluator", saved._3());
    validator.set(GRID, saved._4());
    metadata.getAndSetParams(validator, scala.Option.apply(Trees.seq(List.of(GRID))));
    return validator;
  }
}
