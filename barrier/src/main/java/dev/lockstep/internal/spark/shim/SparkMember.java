package dev.lockstep.internal.spark.shim;

/**
 * Something of Spark's that a shim reaches by name. Each is a constant of its shim, where {@code
 * doctor} and the tests find it.
 */
public interface SparkMember {
  /** Returns whether this Spark has it. {@code toString} names it. */
  boolean exists();
}
