package dev.lockstep.internal.spark.shim.mllib.scoring;

import dev.lockstep.internal.ml.score.BatchScorer;
import dev.lockstep.internal.spark.shim.mllib.input.FeaturePlan;
import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.functions;

/**
 * A column that models compute of another column of the same query. Whoever reads that one and
 * calls the models spares Spark the writing of a row before and after each.
 *
 * @param value the first model's input: a column, or an array whose elements are {@code
 *     coalesce(column, NaN)}
 * @param outputs each takes what the one before gives. Only the first can pay in batches.
 */
public record ScoredColumn(Expression value, List<ModelOutput> outputs) {
  /**
   * Returns nothing if no model makes the column, or if the query has dropped the model's input.
   */
  public static Optional<ScoredColumn> of(Dataset<?> dataset, String name) {
    QueryExecution query = dataset.select(functions.col(name)).queryExecution();
    if (!(Trees.expressions(query.analyzed()).get(0) instanceof Attribute column)
        || dataset.isStreaming()) {
      return Optional.empty();
    }
    List<Attribute> present = Trees.output(dataset.queryExecution().analyzed());
    List<ModelOutput> outputs = new ArrayList<>();
    Optional<ScoredColumn> found = Optional.empty();
    Expression value = column;
    while (outputs.isEmpty() || !BatchScorer.pays(outputs.get(0).function())) {
      Expression call =
          value instanceof Attribute made
              ? FeaturePlan.definition(query, made).orElse(made)
              : value;
      Optional<ModelOutput> output = CellExpression.modelOf(call);
      if (output.isEmpty()) {
        break;
      }
      outputs.add(0, output.get());
      value = ((CellExpression) call).child();
      List<? extends Expression> read =
          value instanceof CreateArray ? Trees.references(value) : List.of(value);
      if (read.stream().allMatch(input -> present.stream().anyMatch(input::semanticEquals))) {
        found = Optional.of(new ScoredColumn(value, List.copyOf(outputs)));
      }
    }
    return found;
  }

  public Column input() {
    return Trees.column(value);
  }

  /**
   * Returns the input's columns if it is an array of them that is scored in batches, and otherwise
   * none.
   */
  public List<Column> elements() {
    return value instanceof CreateArray
            && Trees.children(value).stream().allMatch(Coalesce.class::isInstance)
            && BatchScorer.pays(outputs.get(0).function())
        ? Trees.children(value).stream()
            .map(element -> Trees.column(Trees.children(element).get(0)))
            .toList()
        : List.of();
  }
}
