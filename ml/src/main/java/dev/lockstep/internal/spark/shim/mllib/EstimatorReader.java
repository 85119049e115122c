package dev.lockstep.internal.spark.shim.mllib;

import java.util.function.Function;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.Params;
import org.apache.spark.ml.util.DefaultParamsReader;

/**
 * MLlib's private reader of parameters. It returns Lockstep's estimator even if Spark's was saved.
 */
public final class EstimatorReader<T extends Params> extends DefaultParamsReader<T> {
  private final Class<T> stock;
  private final Function<String, T> ours;

  public EstimatorReader(Class<T> stock, Function<String, T> ours) {
    this.stock = stock;
    this.ours = ours;
  }

  @Override
  public T load(String path) {
    Params saved = super.load(path);
    if (!stock.isInstance(saved)) {
      throw new IllegalArgumentException(
          "%s holds a %s, not a %s. Load it with that class."
              .formatted(path, saved.getClass().getSimpleName(), stock.getSimpleName()));
    }
    return saved.getClass().equals(stock)
        ? saved.copyValues(ours.apply(saved.uid()), ParamMap.empty())
        : stock.cast(saved);
  }
}
