package dev.lockstep.internal.ml.score;

import java.io.Serializable;
import org.apache.spark.ml.linalg.Vector;

/**
 * One of a model's outputs for one row. It depends only on the row and on its serialised fields.
 */
@FunctionalInterface
public interface RowFunction<T> extends Serializable {
  T apply(Vector row);
}
