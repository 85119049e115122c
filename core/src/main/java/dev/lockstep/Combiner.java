package dev.lockstep;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** An associative function that merges two ranks' objects. It need not be commutative. */
@FunctionalInterface
public interface Combiner<T extends @Nullable Object> extends Serializable {
  /** Merges the value of lower ranks with that of higher ones. It may change and return either. */
  T combine(T lower, T higher) throws Exception;
}
