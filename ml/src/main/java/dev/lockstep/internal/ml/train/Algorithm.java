package dev.lockstep.internal.ml.train;

import dev.lockstep.internal.ml.data.RowStats;
import java.io.Serializable;
import java.util.Optional;

/** The mathematics of an estimator. Every rank runs it, over its own rows. */
public interface Algorithm<R extends Serializable> extends Serializable {
  /** Returns the heap that it needs for such rows, as this JVM lays out arrays. */
  Footprint footprint(RowStats stats);

  /** Returns whether it still works if the passes over its rows have only float32's digits. */
  default boolean allowsFloat32() {
    return false;
  }

  /** Rank 0 must return the result. The others' are ignored. */
  Optional<R> fit(FitContext context);
}
