package dev.lockstep.internal.ml.score;

import dev.lockstep.Device;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ObjIntConsumer;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.jspecify.annotations.Nullable;

/**
 * Applies a {@link BatchFunction} to batches of rows. Rows that are mostly zeros, or not finite,
 * take Spark's arithmetic one by one. Not thread safe.
 */
public final class BatchScorer<T> implements AutoCloseable {
  /** A smaller model does less work on a row than it costs to put the row into a batch. */
  public static final int MIN_WORK = 1 << 11;

  /** A batch's rows and products then fit into a core's cache. */
  private static final int BATCH_VALUES = 1 << 18;

  /** A row joins a batch if at least one in this many of its values is stored. */
  private static final int MAX_SPARSITY = 4;

  private final BatchFunction<T> function;
  private final Function<BatchScorer<?>, Optional<Device>> devices;
  private final int features;
  private final int outputs;

  /** Made for the first dense row, since the weights of a model for sparse rows can be huge. */
  private @Nullable SwitchingProduct product;

  private boolean prepared;
  private double[] values = {};
  private double[] products = {};

  /**
   * {@code devices} is asked at most once, when a device would pay. It must close the scorer before
   * the device.
   */
  public BatchScorer(
      BatchFunction<T> function, Function<BatchScorer<?>, Optional<Device>> devices) {
    this.function = function;
    this.devices = devices;
    this.features = function.features();
    this.outputs = function.outputs();
  }

  /** Returns whether batches are faster than single rows. */
  public static boolean pays(RowFunction<?> function) {
    return function instanceof BatchFunction<?> batched && batched.pays();
  }

  /** Returns the best number of rows for a batch. */
  public int batchRows() {
    return Math.max(8, Math.min(4096, BATCH_VALUES / (features + outputs)));
  }

  /** Returns how many rows a device has multiplied. */
  public long deviceRows() {
    return product == null ? 0 : product.deviceRows();
  }

  /**
   * Returns each row's output. The rows have the function's number of features. It keeps none of
   * them, so the list may reuse one vector.
   */
  public List<T> score(List<Vector> rows) {
    List<T> results = new ArrayList<>(Collections.nCopies(rows.size(), null));
    int[] places = new int[rows.size()];
    double[] lengths = new double[rows.size()];
    int count = 0;
    for (int place = 0; place < rows.size(); place++) {
      Vector row = rows.get(place);
      boolean dense = (long) MAX_SPARSITY * row.numActives() >= features;
      double length = dense ? Math.sqrt(row.dot(row)) : Double.NaN;
      if (Double.isFinite(length) && prepare(rows.size())) {
        System.arraycopy(row.toArray(), 0, values, count * features, features);
        lengths[count] = length;
        places[count++] = place;
      } else {
        results.set(place, function.apply(row));
      }
    }
    if (product != null && count > 0) {
      product.multiply(values, count, products);
    }
    for (int i = 0; i < count; i++) {
      T result = function.fromProducts(products, i * outputs, lengths[i]);
      results.set(places[i], result != null ? result : function.apply(rows.get(places[i])));
    }
    return results;
  }

  /**
   * The same for dense rows that lie one after another. It passes each output with its row's
   * number.
   */
  public void score(double[] rows, int count, ObjIntConsumer<? super T> results) {
    boolean batched = prepare(count);
    if (batched) {
      System.arraycopy(rows, 0, values, 0, count * features);
      Objects.requireNonNull(product).multiply(values, count, products);
    }
    for (int i = 0, from = 0; i < count; i++, from += features) {
      double squares = 0;
      for (int at = from; at < from + features; at++) {
        squares += rows[at] * rows[at];
      }
      T result =
          batched && Double.isFinite(squares)
              ? function.fromProducts(products, i * outputs, Math.sqrt(squares))
              : null;
      results.accept(
          result != null
              ? result
              : function.apply(Vectors.dense(Arrays.copyOfRange(rows, from, from + features))),
          i);
    }
  }

  /** Makes room for that many rows, and returns whether the weights allow batches. */
  private boolean prepare(int rows) {
    if (!prepared) {
      prepared = true;
      product =
          function
              .onHeap()
              .map(heap -> new SwitchingProduct(function, heap, () -> devices.apply(this)))
              .orElse(null);
    }
    if (values.length < rows * features) {
      values = new double[rows * features];
      products = new double[rows * outputs];
    }
    return product != null;
  }

  @Override
  public void close() {
    if (product != null) {
      product.close();
    }
  }
}
