package dev.lockstep.internal.ml.persist;

import org.apache.spark.ml.evaluation.RegressionEvaluator;
import org.apache.spark.ml.param.Params;

/** The lookup from one of Lockstep's drop-ins to the Spark class that it replaces. */
public final class StockClass {
  private StockClass() {}

  /** Returns Spark's class for one of ours. Any other, such as a user's subclass, stays itself. */
  public static Class<?> of(Class<?> type) {
    if (type.getName().equals("dev.lockstep.ml.RegressionEvaluator")) {
      return RegressionEvaluator.class; // It is final, so ours cannot extend it.
    }
    return isOurs(type.getName()) ? of(type.getSuperclass()) : type;
  }

  /**
   * Returns whether it is one of our estimators or evaluators. Neither a user's subclass is, nor a
   * validator, which is only as fast as the estimator inside it.
   */
  public static boolean isDropIn(Params stage) {
    return isOurs(stage.getClass().getName()) && !stage.hasParam("estimator");
  }

  static boolean isOurs(String className) {
    return className.startsWith("dev.lockstep.ml.")
        || className.startsWith("dev.lockstep.internal.");
  }
}
