package dev.lockstep.internal.spark.shim.mllib.recommend;

import dev.lockstep.internal.ml.factors.IdFactors;
import dev.lockstep.internal.ml.factors.IdTable;
import java.io.Serializable;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.util.Optional;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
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

  /** An executor's default heap has room for both sides. */
  private static final long MAX_BYTES = 128 << 20;

  /** Runs two jobs. Returns nothing if there are no factors, or too many. */
  static Optional<FactorTable> of(JavaRDD<Tuple2<int[], float[]>> blocks, int rank) {
    JavaSparkContext context = JavaSparkContext.fromSparkContext(blocks.context());
    long accepted = context.getConf().getSizeAsBytes("spark.driver.maxResultSize", "1g");
    long most =
        Math.min(
            Math.min(MAX_BYTES, Runtime.getRuntime().maxMemory() / 8),
            accepted > 0 ? accepted / 2 : MAX_BYTES);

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

  /** Reading a broadcast takes a lock that all tasks share, so a task should call this once. */
  IdFactors read() {
    return new IdFactors(rank, new IdTable(slots.value()), values.value());
  }
}
