package dev.lockstep.internal.spark.attempt;

import java.util.function.Function;

/** How a submission ended, unless it threw. */
public sealed interface AttemptResult<R> {
  /** The ranks ran on their slots. */
  record Done<R>(R value) implements AttemptResult<R> {}

  /** Spark put a rank elsewhere, or a slot is gone. No user code ran, so it can be tried again. */
  record Misplaced<R>() implements AttemptResult<R> {}

  /** Goes on to the next step, unless this one was misplaced. */
  default <V> AttemptResult<V> then(Function<R, AttemptResult<V>> next) {
    return this instanceof Done<R> done ? next.apply(done.value) : new Misplaced<>();
  }

  /** Converts the value, if there is one. */
  default <V> AttemptResult<V> map(Function<R, V> convert) {
    return then(value -> new Done<>(convert.apply(value)));
  }
}
