package dev.lockstep.internal.spark.shim.mllib.input;

import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.UnaryNode;
import org.apache.spark.sql.execution.QueryExecution;

/**
 * A query's plan, changed to give also the columns of which MLlib's functions make one of its
 * vectors. Whoever selects only those has Spark prune the functions, which cost far more than a
 * scan.
 *
 * <p>The columns are passed up only through operators whose rows and partitions do not depend on
 * which columns there are. The search ends at a cached query, which a change would no longer match.
 *
 * @param inputs the added columns, in the order in which the source reads them
 */
public record FeaturePlan(LogicalPlan plan, VectorSource source, List<Attribute> inputs) {
  /** Returns the plan for a projection's last column, or nothing if that must be read as it is. */
  public static Optional<FeaturePlan> ofLastColumn(Dataset<?> query) {
    QueryExecution execution = query.queryExecution();
    LogicalPlan plan = execution.analyzed();
    List<Expression> columns = Trees.expressions(plan);
    Attribute last = ((NamedExpression) columns.get(columns.size() - 1)).toAttribute();
    return find(plan, query.isStreaming() ? plan : execution.withCachedData(), last);
  }

  /**
   * Returns the expression that makes one of a query's columns, unless Spark would read a cache, or
   * make the column anyway for a filter.
   */
  public static Optional<Expression> definition(QueryExecution query, Attribute column) {
    Map<ExprId, Expression> made = new HashMap<>();
    LogicalPlan cached = query.withCachedData();
    for (LogicalPlan node = query.analyzed();
        node.getClass() == cached.getClass() && (node instanceof Project || keepsColumns(node));
        node = childOf(node), cached = childOf(cached)) {
      if (node instanceof Filter && node.references().contains(column)) {
        return Optional.empty();
      }
      for (Expression output : Trees.expressions(node)) {
        // On Spark 3, a named Column that is used twice gives two values one id.
        if (output instanceof Alias alias
            && (childOf(node).outputSet().contains(alias.toAttribute())
                || made.put(alias.exprId(), alias.child()) != null)) {
          return Optional.empty();
        }
      }
    }
    Expression value = made.remove(column.exprId());
    while (value instanceof Attribute renamed) {
      value = made.remove(renamed.exprId());
    }
    return Optional.ofNullable(value);
  }

  /** Returns the DataFrame of this plan, in the session of the query. */
  public Dataset<Row> dataFrame(Dataset<?> query) {
    return Trees.dataFrame(query, plan);
  }

  public List<String> inputNames() {
    return inputs.stream().map(Attribute::name).toList();
  }

  /** {@code cached} is the same node, or the relation that Spark will read in its place. */
  private static Optional<FeaturePlan> find(
      LogicalPlan node, LogicalPlan cached, Attribute vector) {
    if (node.getClass() != cached.getClass()) {
      return Optional.empty();
    }
    if (node instanceof Project project) {
      return Trees.expressions(project).stream()
          .filter(column -> ((NamedExpression) column).exprId().equals(vector.exprId()))
          .findFirst()
          .flatMap(column -> inProject(project, childOf(cached), column));
    }
    // An operator that reads the vector would have it made anyway.
    return keepsColumns(node) && !node.references().contains(vector)
        ? find(childOf(node), childOf(cached), vector)
            .map(
                below ->
                    new FeaturePlan(
                        node.mapChildren(child -> below.plan), below.source, below.inputs))
        : Optional.empty();
  }

  private static Optional<FeaturePlan> inProject(
      Project project, LogicalPlan cachedChild, Expression column) {
    Projection wider = new Projection(project, cachedChild);
    return wider.sourceOf(column instanceof Alias alias ? alias.child() : column).map(wider::build);
  }

  private static boolean keepsColumns(LogicalPlan node) {
    return node instanceof Filter || node instanceof Sample || node instanceof SubqueryAlias;
  }

  private static LogicalPlan childOf(LogicalPlan node) {
    return ((UnaryNode) node).child();
  }

  /** A projection to which the inputs of one of its columns are being added. */
  private static final class Projection extends VectorFunctions {
    private final Project project;
    private final LogicalPlan cachedChild;
    private LogicalPlan child;

    Projection(Project project, LogicalPlan cachedChild) {
      this.project = project;
      this.cachedChild = cachedChild;
      this.child = project.child();
    }

    FeaturePlan build(VectorSource source) {
      List<Expression> columns = new ArrayList<>(Trees.expressions(project));
      columns.addAll(inputs());
      return new FeaturePlan(
          Trees.project(columns, child),
          source,
          inputs().stream().map(input -> ((NamedExpression) input).toAttribute()).toList());
    }

    @Override
    Optional<VectorSource> sourceOfColumn(Attribute vector) {
      Optional<FeaturePlan> below = find(child, cachedChild, vector);
      below.ifPresent(
          found -> {
            child = found.plan;
            found.inputs.forEach(super::add);
          });
      return below.map(FeaturePlan::source);
    }

    @Override
    void add(Expression input) {
      super.add(Trees.alias(input, "lockstep_" + UUID.randomUUID()));
    }
  }
}
