package dev.lockstep.internal.spark.shim.mllib.scoring;

import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import java.util.List;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.UnaryNode;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import scala.collection.immutable.Seq;

/** The planner's rule for the projections that {@link BatchScoreRule} has made. */
final class BatchScoreStrategy extends SparkStrategy {
  static final BatchScoreStrategy INSTANCE = new BatchScoreStrategy();

  private BatchScoreStrategy() {}

  @Override
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    return Trees.seq(leadsToScore(plan) ? List.of(plan(plan)) : List.of());
  }

  /**
   * Spark plans a scan together with all projections and filters above it, so this must take those
   * too.
   */
  private static boolean leadsToScore(LogicalPlan plan) {
    return BatchScoreRule.appendedScore(plan).isPresent()
        || ((plan instanceof Project || plan instanceof Filter)
            && leadsToScore(((UnaryNode) plan).child()));
  }

  private SparkPlan plan(LogicalPlan plan) {
    SparkPlan child = planLater(((UnaryNode) plan).child());
    if (plan instanceof Filter filter) {
      return new FilterExec(filter.condition(), child);
    }
    return BatchScoreRule.appendedScore(plan)
        .<SparkPlan>map(
            score -> new BatchScoreExec((CellExpression) score.child(), score.toAttribute(), child))
        .orElseGet(() -> Trees.projectExec(Trees.expressions(plan), child));
  }
}
