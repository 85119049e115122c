package dev.lockstep.internal.spark.shim.mllib;

import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import dev.lockstep.internal.spark.shim.mllib.scoring.CellExpression;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NonSQLExpression;
import org.apache.spark.sql.catalyst.expressions.Nondeterministic;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.expressions.ScalaUDF;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import scala.collection.JavaConverters;

/**
 * The identity of a query whose rows depend only on one cached Dataset. Equal ones give the same
 * rows for as long as that stays cached.
 *
 * <p>Such a query only selects and filters, with Spark's deterministic expressions and the
 * functions of MLlib and of our models. {@code Dataset.sameSemantics} cannot stand in for this: it
 * compares functions by reference, though a Pipeline makes them anew for each fit, and a setter can
 * change one in place.
 *
 * @param rddId of the cached blocks. To cache the Dataset again gives another.
 * @param plan the operators and expressions, without the functions
 * @param functions a digest of each function, in the order of the plan
 */
public record CachedQuery(int rddId, List<Object> plan, List<String> functions) {
  private static final String BUILT_IN = Expression.class.getPackageName() + ".";

  /**
   * Returns nothing if the query's rows could differ from one run to the next. Under adaptive
   * execution, this can run the shuffles beneath a Dataset that is not yet in the cache.
   */
  public static Optional<CachedQuery> of(Dataset<?> query) {
    List<Object> plan = new ArrayList<>();
    List<String> functions = new ArrayList<>();
    LogicalPlan optimized = query.queryExecution().optimizedPlan();
    LogicalPlan node = optimized.canonicalized();
    while (node instanceof Project || node instanceof Filter) {
      List<Expression> expressions = Trees.expressions(node);
      if (!expressions.stream().allMatch(expression -> isRepeatable(expression, functions))) {
        return Optional.empty();
      }
      plan.add(node.getClass());
      expressions.forEach(expression -> plan.add(withoutFunctions(expression)));
      node = node instanceof Project project ? project.child() : ((Filter) node).child();
    }
    return node instanceof InMemoryRelation cached
        ? Optional.of(
            new CachedQuery(cached.cacheBuilder().cachedColumnBuffers().id(), plan, functions))
        : Optional.empty();
  }

  /** Also adds the digests of the expression's functions to the list. */
  private static boolean isRepeatable(Expression expression, List<String> functions) {
    List<Expression> children = Trees.children(expression);
    if (!children.stream().allMatch(child -> isRepeatable(child, functions))) {
      return false;
    }
    if (expression instanceof ScalaUDF udf) {
      // Its flag is ignored. VectorAssembler clears that only to keep the optimiser from moving it.
      Optional<String> digest = MllibFunctions.digest(udf.function());
      digest.ifPresent(functions::add);
      return digest.isPresent();
    }
    if (expression instanceof CellExpression score) {
      Optional<String> digest = MllibFunctions.digest(score.function());
      digest.ifPresent(functions::add);
      return digest.isPresent();
    }
    boolean random =
        expression instanceof Nondeterministic
            || (!expression.deterministic()
                && children.stream().allMatch(Expression::deterministic));
    boolean callsOtherCode =
        expression instanceof UserDefinedExpression
            || expression instanceof NonSQLExpression
            || !expression.getClass().getName().startsWith(BUILT_IN);
    return !random && !callsOtherCode && !(expression instanceof PlanExpression<?>);
  }

  /** Returns an expression, or a field of one, as nested lists that compare by value. */
  private static Object withoutFunctions(Object part) {
    if (part instanceof ScalaUDF udf) {
      return List.of(
          udf.dataType(), Trees.children(udf).stream().map(CachedQuery::withoutFunctions).toList());
    }
    if (part instanceof CellExpression score) {
      return List.of(score.getClass(), withoutFunctions(score.child()));
    }
    if (part instanceof scala.collection.Seq<?>) {
      return withoutFunctionsInEach(((scala.collection.Iterable<?>) part).iterator());
    }
    // A leaf stays whole, since an attribute has an identity beside its fields.
    boolean holdsExpressions =
        part instanceof Expression expression
            ? !Trees.children(expression).isEmpty()
            : part instanceof scala.Option<?> || part instanceof scala.Tuple2<?, ?>;
    return holdsExpressions
        ? List.of(part.getClass(), withoutFunctionsInEach(((scala.Product) part).productIterator()))
        : part;
  }

  private static List<Object> withoutFunctionsInEach(scala.collection.Iterator<?> parts) {
    List<Object> list = new ArrayList<>();
    JavaConverters.asJavaIterator(parts).forEachRemaining(part -> list.add(withoutFunctions(part)));
    return list;
  }
}
