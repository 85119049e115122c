package dev.lockstep.internal.spark.shim.mllib.recommend;

import dev.lockstep.internal.spark.shim.mllib.input.Field;
import dev.lockstep.internal.spark.shim.mllib.input.QueryRows;
import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * One side of an ALS model: as a DataFrame, in blocks of ids and their factors, and on every
 * executor. Each form is made when it is first needed. Thread safe.
 */
@SuppressWarnings("serial") // Its lambdas travel only to the tasks of its own queries.
public final class Factors {
  public static final int BLOCK_ROWS = 1024;

  private static final StructType SCHEMA =
      new StructType()
          .add("id", DataTypes.IntegerType, false)
          .add("features", DataTypes.createArrayType(DataTypes.FloatType, false));

  private final Dataset<Row> rows;
  private final int rank;
  private @Nullable JavaRDD<Tuple2<int[], float[]>> blocks;
  private boolean broadcast;
  private Optional<FactorTable> table = Optional.empty();

  public Factors(Dataset<Row> rows, int rank) {
    this.rows = rows;
    this.rank = rank;
  }

  public static Factors ofBlocks(
      SparkSession session, JavaRDD<Tuple2<int[], float[]>> blocks, int rank) {
    JavaRDD<InternalRow> rows =
        blocks.flatMap(
            block ->
                IntStream.range(0, block._1().length)
                    .mapToObj(i -> row(block, i, rank))
                    .iterator());
    Factors factors = new Factors(Trees.dataFrame(session, rows, SCHEMA), rank);
    factors.blocks = blocks;
    return factors;
  }

  public Dataset<Row> rows() {
    return rows;
  }

  /** Returns those whose ids a column has. */
  public Factors subset(Dataset<?> dataset, String column) {
    return new Factors(
        rows.join(dataset.select(column), rows.col("id").equalTo(dataset.col(column)), "left_semi"),
        rank);
  }

  /** The first call runs two jobs. Returns nothing if there are no factors, or too many. */
  public synchronized Optional<FactorTable> table() {
    if (!broadcast) {
      table = FactorTable.of(blocks(), rank);
      broadcast = true;
    }
    return table;
  }

  synchronized JavaRDD<Tuple2<int[], float[]>> blocks() {
    if (blocks == null) {
      QueryRows query = QueryRows.of(rows.select("id", "features"));
      Field id = query.fields().get(0);
      int length = rank;
      blocks = query.rows().mapPartitions(own -> new Blocks(own, id, length));
    }
    return blocks;
  }

  private static InternalRow row(Tuple2<int[], float[]> block, int i, int rank) {
    float[] factors = Arrays.copyOfRange(block._2(), i * rank, (i + 1) * rank);
    return new GenericInternalRow(
        new Object[] {block._1()[i], UnsafeArrayData.fromPrimitiveArray(factors)});
  }

  private record Blocks(Iterator<InternalRow> rows, Field id, int rank)
      implements Iterator<Tuple2<int[], float[]>> {
    @Override
    public boolean hasNext() {
      return rows.hasNext();
    }

    @Override
    public Tuple2<int[], float[]> next() {
      IntBuffer ids = IntBuffer.allocate(BLOCK_ROWS);
      FloatBuffer values = FloatBuffer.allocate(BLOCK_ROWS * rank);
      do {
        InternalRow row = rows.next();
        ids.put((int) id.number(row));
        values.put(row.getArray(1).toFloatArray(), 0, rank);
      } while (ids.hasRemaining() && rows.hasNext());
      return new Tuple2<>(
          Arrays.copyOf(ids.array(), ids.position()),
          Arrays.copyOf(values.array(), values.position()));
    }
  }
}
