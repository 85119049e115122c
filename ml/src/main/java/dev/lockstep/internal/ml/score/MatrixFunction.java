package dev.lockstep.internal.ml.score;

import dev.lockstep.Device;
import java.util.Optional;
import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.linalg.Vectors;

/** A {@link BatchFunction} whose sums are a row's products with a matrix. */
abstract class MatrixFunction<T> implements BatchFunction<T> {
  private static final long serialVersionUID = 1;

  /** A smaller model does less work on a row than it costs to put the row into a batch. */
  private static final int MIN_OUTPUTS = 8;

  private static final int MAX_WEIGHTS = 1 << 26;

  /** Returns a matrix with a row for each output. This may copy the model. */
  abstract DenseMatrix weights();

  @Override
  public boolean pays() {
    return outputs() >= MIN_OUTPUTS && work() >= BatchScorer.MIN_WORK && work() <= MAX_WEIGHTS;
  }

  @Override
  public long work() {
    return (long) outputs() * features();
  }

  @Override
  public Optional<Product> onHeap() {
    return Optional.of(weights())
        .filter(weights -> Double.isFinite(Vectors.norm(Vectors.dense(weights.values()), 1)))
        .map(HeapProduct::new);
  }

  @Override
  public Product onDevice(Device device) {
    return new DeviceProduct(device, weights());
  }
}
