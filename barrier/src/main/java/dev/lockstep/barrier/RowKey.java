package dev.lockstep.barrier;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/** Gives a row the key that decides its rank. */
@FunctionalInterface
public interface RowKey<T> extends Serializable {
  /** Returns an enum, null, or an object whose {@code hashCode} is the same in every JVM. */
  @Nullable Object of(T row) throws Exception;
}
