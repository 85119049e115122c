package dev.lockstep.internal.ml.score;

import dev.lockstep.Device;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Optional;
import org.apache.spark.ml.linalg.Vector;

/** An output that follows from the sums of the leaves that a row reaches. */
public record LeafSums<T>(FlatTrees trees, Finish<T> finish) implements BatchFunction<T> {
  /**
   * A test in a tree is a branch that a core cannot predict, and costs this many multiplications.
   */
  private static final int WORK_PER_STEP = 16;

  /** Makes the output of a row's sums, which it may keep. */
  public interface Finish<T> extends Serializable {
    T of(double[] sums);
  }

  @Override
  public T apply(Vector row) {
    return finish.of(trees.sums(row));
  }

  @Override
  public int outputs() {
    return trees.outputs();
  }

  @Override
  public int features() {
    return trees.features();
  }

  /** A batch copies all of a row's features, of which the trees may read few. */
  @Override
  public boolean pays() {
    return work() >= BatchScorer.MIN_WORK && trees.steps() >= features();
  }

  @Override
  public long work() {
    return WORK_PER_STEP * trees.steps();
  }

  @Override
  public Optional<Product> onHeap() {
    return Optional.of(trees);
  }

  @Override
  public Product onDevice(Device device) {
    return new DeviceTrees(device, trees);
  }

  @Override
  public T fromProducts(double[] products, int from, double rowLength) {
    return finish.of(Arrays.copyOfRange(products, from, from + outputs()));
  }
}
