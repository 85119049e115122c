package dev.lockstep.internal.spark.shim.mllib.recommend;

import dev.lockstep.internal.ml.factors.IdTable;
import dev.lockstep.internal.spark.shim.mllib.input.Field;
import dev.lockstep.internal.spark.shim.mllib.input.QueryRows;
import java.io.Serializable;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Optional;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import scala.Tuple2;

/**
 * One side's factors on every executor.
 *
 * @param slots of an {@link IdTable} of places
 * @param values by place
 */
public record FactorTable(
    int rank, Broadcast<int[]> ids, Broadcast<long[]> slots, Broadcast<float[]> values)
    implements Serializable {
  static final int BLOCK_ROWS = 1024;

  /** An executor's default heap has room for both sides. */
  private static final long MAX_BYTES = 128 << 20;

  /** Runs two jobs. Returns nothing if there are no factors, or too many. */
  public static Optional<FactorTable> of(Dataset<Row> factors, int rank) {
    JavaSparkContext context =
        JavaSparkContext.fromSparkContext(factors.sparkSession().sparkContext());
    long accepted = context.getConf().getSizeAsBytes("spark.driver.maxResultSize", "1g");
    long most =
        Math.min(
            Math.min(MAX_BYTES, Runtime.getRuntime().maxMemory() / 8),
            accepted > 0 ? accepted / 2 : MAX_BYTES);
    JavaRDD<Tuple2<int[], float[]>> blocks = blocks(factors, rank, BLOCK_ROWS);
    long rows = blocks.map(block -> (long) block._1().length).fold(0L, Long::sum);
    if (rows == 0 || rows * (Float.BYTES * (long) rank + 36) > most) {
      return Optional.empty();
    }
    IntBuffer ids = IntBuffer.allocate((int) rows);
    FloatBuffer values = FloatBuffer.allocate((int) rows * rank);
    for (Tuple2<int[], float[]> block : blocks.collect()) {
      ids.put(block._1());
      values.put(block._2());
    }
    return Optional.of(
        new FactorTable(
            rank,
            context.broadcast(ids.array()),
            context.broadcast(IdTable.ofPlaces(ids.array()).slots()),
            context.broadcast(values.array())));
  }

  /** Returns up to {@code most} ids and their factors at a time. */
  static JavaRDD<Tuple2<int[], float[]>> blocks(Dataset<Row> factors, int rank, int most) {
    QueryRows query = QueryRows.of(factors.select("id", "features"));
    Field id = query.fields().get(0);
    return query.rows().mapPartitions(rows -> new Blocks(rows, id, rank, most));
  }

  private record Blocks(Iterator<InternalRow> rows, Field id, int rank, int most)
      implements Iterator<Tuple2<int[], float[]>> {
    @Override
    public boolean hasNext() {
      return rows.hasNext();
    }

    @Override
    public Tuple2<int[], float[]> next() {
      IntBuffer ids = IntBuffer.allocate(most);
      FloatBuffer values = FloatBuffer.allocate(most * rank);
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
