package dev.lockstep.internal.ml.persist;

/** The lookup from one of Lockstep's estimators to the Spark class that it extends. */
public final class StockClass {
  private StockClass() {}

  /** Returns Spark's class for one of ours. Any other, such as a user's subclass, stays itself. */
  public static Class<?> of(Class<?> type) {
    return isOurs(type.getName()) ? of(type.getSuperclass()) : type;
  }

  static boolean isOurs(String className) {
    return className.startsWith("dev.lockstep.ml.")
        || className.startsWith("dev.lockstep.internal.");
  }
}
