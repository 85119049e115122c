package dev.lockstep.internal.spark.shim.mllib.scoring;

import dev.lockstep.internal.ml.score.BatchScorer;
import dev.lockstep.internal.ml.score.RowFunction;
import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** The columns that one {@code transform} adds to a Dataset, with the metadata that Spark gives. */
public final class ModelColumns {
  public static final DataType VECTOR = SQLDataTypes.VectorType();

  private final StructType schema;
  private Dataset<Row> result;

  /** Also makes Spark's checks of the model's parameters and of the columns. */
  public ModelColumns(PipelineStage model, Dataset<?> dataset) {
    this.schema = model.transformSchema(dataset.schema(), true);
    this.result = dataset.toDF();
    VectorRule.addTo(dataset.sparkSession());
  }

  /** A vector or an array that a model's function takes. */
  public record Input(Expression value, String column, int length) {
    public static Input column(String name, int length) {
      return new Input(UnresolvedAttribute.quotedString(name), name, length);
    }
  }

  /** Returns a function's vector as the input of another, without a column for it. */
  public Input through(Input input, RowFunction<?> function, int length) {
    return new Input(score(input, function, VECTOR), input.column, length);
  }

  public ModelColumns add(String name, Input input, RowFunction<?> function, DataType type) {
    result =
        result.withColumn(
            name, Trees.column(score(input, function, type)), schema.apply(name).metadata());
    return this;
  }

  /** Unlike {@link #add}, it keeps a column whose name differs only in its case. */
  public ModelColumns append(String name, Input input, RowFunction<?> function, DataType type) {
    result = result.select(functions.col("*"), Trees.column(score(input, function, type)).as(name));
    return this;
  }

  public Dataset<Row> result() {
    return result;
  }

  private CellExpression score(Input input, RowFunction<?> function, DataType type) {
    if (BatchScorer.pays(function)) {
      BatchScoreRule.addTo(result.sparkSession());
    }
    return new CellExpression(
        input.value, new ModelOutput(input.column, input.length, function, type));
  }
}
