package dev.lockstep.internal.spark.shim.mllib.scoring;

import static java.util.stream.Collectors.partitioningBy;

import dev.lockstep.internal.ml.score.BatchScorer;
import dev.lockstep.internal.spark.shim.mllib.plan.SessionRules;
import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ConditionalExpression;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.rules.Rule;

/**
 * The optimiser's rule that moves each {@link ModelOutput} that pays in batches into a projection
 * of its own, which {@link BatchScoreStrategy} then plans. It runs after Spark's rules, which so
 * see only expressions. The strategy cannot do this itself: adaptive execution never ends if a
 * stage belongs to a node that the logical plan lacks.
 *
 * <p>It leaves streams alone. There a row must not wait for later ones, and some of Spark's
 * triggers refuse operators that they do not know.
 */
public final class BatchScoreRule extends Rule<LogicalPlan> {
  private static final BatchScoreRule INSTANCE = new BatchScoreRule();

  private BatchScoreRule() {}

  public static void addTo(SparkSession session) {
    SessionRules.add(session, BatchScoreStrategy.INSTANCE);
    SessionRules.add(session, INSTANCE);
  }

  /** Returns the last column of a projection that only appends a score of one of its columns. */
  static Optional<Alias> appendedScore(LogicalPlan plan) {
    if (!(plan instanceof Project project) || plan.isStreaming()) {
      return Optional.empty();
    }
    List<Expression> columns = Trees.expressions(project);
    int last = columns.size() - 1;
    return last > 0
            && columns.get(last) instanceof Alias alias
            && paysInBatches(alias.child())
            && ((CellExpression) alias.child()).child() instanceof Attribute
            && areSame(columns.subList(0, last), Trees.output(project.child()))
        ? Optional.of(alias)
        : Optional.empty();
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (plan.isStreaming() || appendedScore(plan).isPresent()) {
      return plan.mapChildren(this::apply);
    }
    if (plan instanceof Project project) {
      List<Expression> columns = Trees.expressions(project);
      return new Scores(columns).isEmpty() && !isScoredFilter(project.child())
          ? plan.mapChildren(this::apply)
          : project(columns, project.child());
    }
    return isScoredFilter(plan)
        ? project(List.copyOf(Trees.output(plan)), plan)
        : plan.mapChildren(this::apply);
  }

  private LogicalPlan project(List<Expression> columns, LogicalPlan child) {
    Scores scores = new Scores(columns);
    if (scores.isEmpty()) {
      return Trees.project(columns, filter((Filter) child, columns));
    }
    // One score is appended here. The others go into the projection below, which is rewritten next.
    List<Expression> rest = columns.stream().map(scores::replace).toList();
    List<Alias> aliases = scores.aliases();
    CellExpression score = (CellExpression) aliases.get(0).child();
    List<Expression> below = new ArrayList<>(aliases.subList(1, aliases.size()));
    if (!(score.child() instanceof Attribute)) {
      Alias input = Trees.alias(score.child(), "features");
      below.add(input);
      score = new CellExpression(input.toAttribute(), score.function());
    }
    below.addAll(columnsRead(child, Stream.concat(rest.stream(), Stream.of(score)).toList()));
    LogicalPlan input = apply(Trees.project(below, child));
    CellExpression ofColumn = score;
    List<Expression> appended = new ArrayList<>(Trees.output(input));
    appended.add(aliases.get(0).mapChildren(old -> ofColumn));
    return Trees.project(rest, Trees.project(appended, input));
  }

  /** Conditions without a score stay below, where they spare rows and can reach the data source. */
  private LogicalPlan filter(Filter filter, List<Expression> columnsAbove) {
    Map<Boolean, List<Expression>> byScore =
        conjuncts(filter.condition())
            .collect(partitioningBy(part -> !new Scores(List.of(part)).isEmpty()));
    Expression condition =
        byScore.getOrDefault(true, List.of()).stream().reduce(And::new).orElseThrow();
    LogicalPlan child =
        byScore.getOrDefault(false, List.of()).stream()
            .reduce(And::new)
            .<LogicalPlan>map(plain -> new Filter(plain, filter.child()))
            .orElse(filter.child());
    Scores scores = new Scores(List.of(condition));
    Expression rest = scores.replace(condition);
    List<Expression> below = new ArrayList<>(scores.aliases());
    below.addAll(
        columnsRead(child, Stream.concat(columnsAbove.stream(), Stream.of(rest)).toList()));
    return new Filter(rest, apply(Trees.project(below, child)));
  }

  /** The parts of a random condition must stay together, so such a one scores row by row. */
  private static boolean isScoredFilter(LogicalPlan plan) {
    return plan instanceof Filter filter
        && filter.condition().deterministic()
        && !new Scores(conjuncts(filter.condition()).toList()).isEmpty();
  }

  private static boolean paysInBatches(Expression expression) {
    return CellExpression.modelOf(expression)
            .filter(model -> BatchScorer.pays(model.function()))
            .isPresent()
        && expression.deterministic();
  }

  private static boolean areSame(List<Expression> columns, List<Attribute> output) {
    return columns.size() == output.size()
        && IntStream.range(0, output.size())
            .allMatch(i -> columns.get(i).semanticEquals(output.get(i)));
  }

  private static Stream<Expression> conjuncts(Expression condition) {
    return condition instanceof And and
        ? Stream.concat(conjuncts(and.left()), conjuncts(and.right()))
        : Stream.of(condition);
  }

  private static List<Attribute> columnsRead(LogicalPlan plan, List<Expression> readers) {
    return Trees.output(plan).stream()
        .filter(column -> readers.stream().anyMatch(reader -> reader.references().contains(column)))
        .toList();
  }

  /**
   * The outermost scores of some expressions that pay in batches. One that only some rows reach is
   * left out, since its condition may be what keeps a null from the model.
   */
  private static final class Scores {
    private final Map<Expression, Alias> byMeaning = new LinkedHashMap<>();

    Scores(List<Expression> expressions) {
      expressions.forEach(this::find);
    }

    private void find(Expression expression) {
      if (paysInBatches(expression)) {
        byMeaning.computeIfAbsent(
            expression.canonicalized(), key -> Trees.alias(expression, "score"));
      } else if (expression instanceof ConditionalExpression
          || expression instanceof And
          || expression instanceof Or) {
        find(Trees.children(expression).get(0));
      } else if (!(expression instanceof LambdaFunction || expression instanceof TryEval)) {
        Trees.children(expression).forEach(this::find);
      }
    }

    boolean isEmpty() {
      return byMeaning.isEmpty();
    }

    List<Alias> aliases() {
      return List.copyOf(byMeaning.values());
    }

    /** Returns the expression with the aliases' columns in place of the scores. */
    Expression replace(Expression expression) {
      Alias found =
          expression instanceof CellExpression ? byMeaning.get(expression.canonicalized()) : null;
      return found != null ? found.toAttribute() : expression.mapChildren(this::replace);
    }
  }
}
