package dev.lockstep.internal.spark.shim.mllib.scoring;

import dev.lockstep.internal.ml.features.FeatureFormat;
import dev.lockstep.internal.spark.shim.mllib.input.VectorFunctions;
import dev.lockstep.internal.spark.shim.mllib.plan.SessionRules;
import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.rules.Rule;

/**
 * The optimiser's rule that puts a {@link VectorBuilder} in place of MLlib's functions that make
 * vectors, whose UDFs cost more than scoring does. It changes only queries that have one of our
 * models, and those that a fit plans.
 */
public final class VectorRule extends Rule<LogicalPlan> {
  private static final VectorRule INSTANCE = new VectorRule();
  private static final ThreadLocal<Boolean> IN_FIT = ThreadLocal.withInitial(() -> false);

  private VectorRule() {}

  public static void addTo(SparkSession session) {
    SessionRules.add(session, INSTANCE);
  }

  /** Applies it to whatever some work plans on this thread. */
  public static <R> R during(SparkSession session, Supplier<R> work) {
    addTo(session);
    boolean before = IN_FIT.get();
    IN_FIT.set(true);
    try {
      return work.get();
    } finally {
      IN_FIT.set(before);
    }
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return IN_FIT.get() || plan.exists(VectorRule::hasModel) ? inPlan(plan) : plan;
  }

  private static boolean hasModel(LogicalPlan node) {
    return Trees.expressions(node).stream()
        .anyMatch(column -> column.exists(part -> CellExpression.modelOf(part).isPresent()));
  }

  private static LogicalPlan inPlan(LogicalPlan plan) {
    LogicalPlan node = plan.mapChildren(VectorRule::inPlan);
    return node instanceof Project || node instanceof Filter
        ? node.mapExpressions(VectorRule::inExpression)
        : node;
  }

  private static Expression inExpression(Expression expression) {
    if (expression instanceof LambdaFunction) {
      return expression; // It would need several vectors at once.
    }
    VectorFunctions found = new VectorFunctions();
    return found
        .sourceOf(expression)
        .<Expression>map(
            source ->
                new CellExpression(
                    Trees.struct(found.inputs()), new VectorBuilder(new FeatureFormat(source))))
        .orElse(expression)
        .mapChildren(VectorRule::inExpression);
  }
}
