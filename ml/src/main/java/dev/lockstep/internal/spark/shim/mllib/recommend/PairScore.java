package dev.lockstep.internal.spark.shim.mllib.recommend;

import dev.lockstep.Device;
import dev.lockstep.internal.ml.factors.DevicePairScores;
import dev.lockstep.internal.ml.factors.HeapPairScores;
import dev.lockstep.internal.ml.factors.IdTable;
import dev.lockstep.internal.ml.score.BatchFunction;
import dev.lockstep.internal.ml.score.Product;
import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import dev.lockstep.internal.spark.shim.mllib.scoring.ModelColumns;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.recommendation.ALSModel;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LeafNode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** ALS's prediction for a row of two ids, in which NaN stands for null. */
public final class PairScore implements BatchFunction<Float> {
  private static final long serialVersionUID = 1;

  /** Fewer factors stay in a core's cache, so that a row costs less than its place in a batch. */
  private static final long MIN_BATCHED_VALUES = 1 << 20;

  /**
   * What a core's waits for a pair's factors cost, and a factor's copy to a GPU, in
   * multiplications.
   */
  private static final int WORK_OF_PAIR = 2048;

  private static final int WORK_OF_COPY = 16;

  private final FactorTable users;
  private final FactorTable items;
  private final String userColumn;
  private final String itemColumn;
  private final long values;
  private transient @Nullable HeapPairScores heap;

  private PairScore(ALSModel model, FactorTable users, FactorTable items) {
    this.users = users;
    this.items = items;
    this.userColumn = model.getUserCol();
    this.itemColumn = model.getItemCol();
    this.values = (long) users.values().value().length + items.values().value().length;
  }

  /**
   * Adds a model's predictions. Spark 4 also turns the ids into nullable ints, and Spark 3 does
   * not.
   */
  public static Dataset<Row> append(
      Dataset<?> dataset, ALSModel model, FactorTable users, FactorTable items) {
    Dataset<Row> rows = dataset.toDF();
    if (rows.queryExecution().analyzed().exists(PairScore::mayDropRows)) {
      // Spark moves no filter past this one. Below a join or its like, a filter on the predictions
      // would fail on bad ids that never reach the model.
      rows = rows.where(functions.spark_partition_id().geq(0));
    }
    List<Column> ids = new ArrayList<>();
    for (String name : List.of(model.getUserCol(), model.getItemCol())) {
      rows = rows.sparkSession().version().startsWith("3.") ? rows : withInts(rows, name);
      ids.add(
          functions.coalesce(
              functions.col(name).cast(DataTypes.DoubleType), functions.lit(Double.NaN)));
    }
    LogicalPlan pairs =
        rows.select(functions.array(ids.toArray(Column[]::new)).as("pair"))
            .queryExecution()
            .analyzed();
    ModelColumns.Input input =
        new ModelColumns.Input(
            ((Alias) Trees.expressions(pairs).get(0)).child(), model.getUserCol(), ids.size());
    return new ModelColumns(model, rows)
        .append(
            model.getPredictionCol(),
            input,
            new PairScore(model, users, items),
            DataTypes.FloatType)
        .result();
  }

  /** A plain filter drops rows too, but Spark keeps the order of conditions. */
  private static boolean mayDropRows(LogicalPlan node) {
    boolean plain =
        Stream.of(
                LeafNode.class,
                Project.class,
                Filter.class,
                SubqueryAlias.class,
                RepartitionOperation.class,
                Union.class)
            .anyMatch(kind -> kind.isInstance(node));
    return !plain
        || Trees.expressions(node).stream()
            .anyMatch(column -> column.exists(part -> part instanceof PlanExpression<?>));
  }

  private static Dataset<Row> withInts(Dataset<Row> rows, String column) {
    StructField field = rows.select(column).schema().fields()[0];
    if (field.dataType().equals(DataTypes.IntegerType) && field.nullable()) {
      return rows;
    }
    UDF1<@Nullable Double, @Nullable Integer> checked =
        id -> id == null ? null : IdTable.checkedId(id, column);
    return rows.withColumn(
        column,
        functions
            .udf(checked, DataTypes.IntegerType)
            .apply(functions.col(column).cast(DataTypes.DoubleType)));
  }

  @Override
  public Float apply(Vector row) {
    return (float) heap().of(id(row.apply(0), userColumn), id(row.apply(1), itemColumn));
  }

  @Override
  public int outputs() {
    return 1;
  }

  @Override
  public int features() {
    return 2;
  }

  @Override
  public boolean pays() {
    return values >= MIN_BATCHED_VALUES;
  }

  @Override
  public long work() {
    return WORK_OF_PAIR;
  }

  @Override
  public long workOfMove() {
    return WORK_OF_COPY * values;
  }

  @Override
  public Optional<Product> onHeap() {
    return Optional.of(heap());
  }

  @Override
  public Product onDevice(Device device) {
    return new DevicePairScores(device, heap().users(), heap().items());
  }

  /** An id without factors may be a bad one. */
  @Override
  public @Nullable Float fromProducts(double[] products, int from, double rowLength) {
    return Double.isNaN(products[from]) ? null : (float) products[from];
  }

  private HeapPairScores heap() {
    if (heap == null) {
      heap = new HeapPairScores(users.read(), items.read());
    }
    return heap;
  }

  private static int id(double value, String column) {
    if (Double.isNaN(value)) {
      throw new IllegalArgumentException(
          "Column '%s' has a null or NaN, which a model cannot score. Drop or fill those rows first."
              .formatted(column));
    }
    return IdTable.checkedId(value, column);
  }
}
