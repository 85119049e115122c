package dev.lockstep.internal.spark.shim.mllib;

import java.util.function.Function;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.Params;
import org.apache.spark.ml.util.DefaultParamsReader;

/**
 * MLlib's private reader of parameters. It returns Lockstep's estimator even if Spark's was saved.
 */
public final class EstimatorReader<T extends Params> extends DefaultParamsReader<T> {
  private final Class<?> stock;
  private final Class<T> result;
  private final Function<String, T> ours;

  public EstimatorReader(Class<T> stock, Function<String, T> ours) {
    this(stock, stock, ours);
  }

  /** For a class of ours that cannot extend Spark's. */
  public EstimatorReader(Class<?> stock, Class<T> result, Function<String, T> ours) {
    this.stock = stock;
    this.result = result;
    this.ours = ours;
  }

  @Override
  public T load(String path) {
    Params saved = super.load(path);
    if (!stock.isInstance(saved) && !result.isInstance(saved)) {
      throw new IllegalArgumentException(
          "%s holds a %s, not a %s. Load it with that class."
              .formatted(path, saved.getClass().getSimpleName(), stock.getSimpleName()));
    }
    return saved.getClass().equals(stock)
        ? saved.copyValues(ours.apply(saved.uid()), ParamMap.empty())
        : result.cast(saved);
  }
}
