package dev.lockstep.internal.spark.shim.mllib;

import org.apache.spark.sql.Dataset;

/** Calls to a Dataset's {@code QueryExecution}. */
public final class Queries {
  private Queries() {}

  /** Returns a value that is equal for queries of which {@code Dataset.sameSemantics} holds. */
  public static Object semantics(Dataset<?> query) {
    return query.queryExecution().analyzed().canonicalized();
  }
}
