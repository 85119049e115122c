package dev.lockstep.internal.spark.shim.mllib.plan;

import java.util.List;
import org.apache.spark.sql.ExperimentalMethods;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.SparkStrategy;
import scala.collection.immutable.Seq;

/** Adds a rule to a running session, after the user's own, unless it is there. Thread safe. */
public final class SessionRules {
  private static final SparkMember STRATEGIES =
      SparkMember.method(ExperimentalMethods.class, "extraStrategies");
  private static final SparkMember SET_STRATEGIES =
      SparkMember.method(ExperimentalMethods.class, "extraStrategies_$eq", Seq.class);
  private static final SparkMember OPTIMIZATIONS =
      SparkMember.method(ExperimentalMethods.class, "extraOptimizations");
  private static final SparkMember SET_OPTIMIZATIONS =
      SparkMember.method(ExperimentalMethods.class, "extraOptimizations_$eq", Seq.class);

  private SessionRules() {}

  public static void add(SparkSession session, SparkStrategy strategy) {
    add(session, strategy, STRATEGIES, SET_STRATEGIES);
  }

  /** It will run after all of Spark's optimisations. */
  public static void add(SparkSession session, Rule<LogicalPlan> optimization) {
    add(session, optimization, OPTIMIZATIONS, SET_OPTIMIZATIONS);
  }

  private static synchronized void add(
      SparkSession session, Object rule, SparkMember getter, SparkMember setter) {
    List<Object> rules = Trees.list(Object.class, getter.call(session.experimental()));
    if (!rules.contains(rule)) {
      rules.add(rule);
      setter.call(session.experimental(), Trees.seq(rules));
    }
  }
}
