package dev.lockstep.internal.spark.shim.mllib.scoring;

import java.util.function.UnaryOperator;
import org.apache.spark.ml.util.MLReader;

/** Spark's reader of a model, whose result is turned into our subclass. */
public final class BatchModelReader<T> extends MLReader<T> {
  private final MLReader<T> stock;
  private final UnaryOperator<T> convert;

  public BatchModelReader(MLReader<T> stock, UnaryOperator<T> convert) {
    this.stock = stock;
    this.convert = convert;
  }

  @Override
  public T load(String path) {
    return convert.apply(stock.session(sparkSession()).load(path));
  }
}
