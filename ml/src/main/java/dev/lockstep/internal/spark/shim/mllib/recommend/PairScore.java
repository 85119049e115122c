package dev.lockstep.internal.spark.shim.mllib.recommend;

import dev.lockstep.internal.ml.factors.IdTable;
import dev.ludovic.netlib.blas.JavaBLAS;
import java.io.Serializable;
import org.apache.spark.ml.recommendation.ALSModel;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.api.java.UDF2;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * The product of a user's and an item's factors, or NaN if the model lacks either. Not thread safe.
 */
public final class PairScore implements UDF2<Integer, Integer, Float> {
  private static final long serialVersionUID = 1;

  private final Side users;
  private final Side items;

  /** It keeps what it has read, since reading a broadcast takes a lock that all tasks share. */
  private static final class Side implements Serializable {
    private static final long serialVersionUID = 1;
    private final FactorTable table;
    private final String column;
    private transient @Nullable IdTable places;
    private transient float @Nullable [] values;

    Side(FactorTable table, String column) {
      this.table = table;
      this.column = column;
    }

    /** Returns where an id's factors start, or a negative number. */
    int start(@Nullable Integer id) {
      if (id == null) {
        throw new IllegalArgumentException(
            "Column '%s' has a null, which a model cannot score. Drop or fill those rows first."
                .formatted(column));
      }
      if (places == null) {
        places = new IdTable(table.slots().value());
      }
      return (places.get(id) - 1) * table.rank();
    }

    float[] values() {
      if (values == null) {
        values = table.values().value();
      }
      return values;
    }
  }

  private PairScore(Side users, Side items) {
    this.users = users;
    this.items = items;
  }

  /** Adds a model's predictions. Spark 4 also turns the ids into ints, and Spark 3 does not. */
  public static Dataset<Row> append(
      Dataset<?> dataset, ALSModel model, FactorTable users, FactorTable items) {
    String user = model.getUserCol();
    String item = model.getItemCol();
    PairScore score = new PairScore(new Side(users, user), new Side(items, item));
    // Otherwise Spark moves a filter on it below a join, to rows whose bad ids the join would drop.
    Column product =
        functions
            .udf(score, DataTypes.FloatType)
            .asNonNullable()
            .asNondeterministic()
            .apply(ints(dataset, user), ints(dataset, item));
    Dataset<Row> scored = dataset.select(functions.col("*"), product.as(model.getPredictionCol()));
    return dataset.sparkSession().version().startsWith("3.")
        ? scored
        : scored.withColumn(user, ints(dataset, user)).withColumn(item, ints(dataset, item));
  }

  private static Column ints(Dataset<?> dataset, String column) {
    if (dataset.select(column).schema().fields()[0].dataType().equals(DataTypes.IntegerType)) {
      return functions.col(column);
    }
    UDF1<@Nullable Double, @Nullable Integer> checked =
        id -> id == null ? null : IdTable.checkedId(id, column);
    return functions
        .udf(checked, DataTypes.IntegerType)
        .apply(functions.col(column).cast(DataTypes.DoubleType));
  }

  @Override
  public Float call(@Nullable Integer user, @Nullable Integer item) {
    int left = users.start(user);
    int right = items.start(item);
    if (left < 0 || right < 0) {
      return Float.NaN;
    }
    return JavaBLAS.getInstance()
        .sdot(users.table.rank(), users.values(), left, 1, items.values(), right, 1);
  }
}
