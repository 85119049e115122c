package dev.lockstep.internal.spark.shim.mllib.plan;

import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.MonotonicallyIncreasingID;
import org.apache.spark.sql.catalyst.expressions.Nondeterministic;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.expressions.Rand;
import org.apache.spark.sql.catalyst.expressions.ScalaUDF;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;

/** What is known of the functions in a query. */
public final class Functions {
  /** The name of the function that picks a validator's fold. */
  public static final String FOLD = "lockstep_fold";

  private Functions() {}

  /**
   * Returns whether an expression is cheap, and depends only on a row and its place. Nothing is
   * known of a user's function or of a subquery.
   */
  public static boolean isCheapAndRepeatable(Expression expression) {
    return !expression.exists(Functions::isCostlyOrUnstable);
  }

  private static boolean isCostlyOrUnstable(Expression expression) {
    if (expression instanceof ScalaUDF udf) {
      return !udf.udfName().contains(FOLD)
          && !udf.function()
              .getClass()
              .getName()
              .matches("org\\.apache\\.spark\\.(sql\\.)?ml\\..*");
    }
    if (expression instanceof Nondeterministic) {
      // These two depend only on a row's place.
      return !(expression instanceof Rand || expression instanceof MonotonicallyIncreasingID);
    }
    return expression instanceof UserDefinedExpression || expression instanceof PlanExpression<?>;
  }
}
