package dev.lockstep.internal.spark.shim.mllib.recommend;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.ml.factors.DeviceTopScores;
import dev.lockstep.internal.ml.factors.HeapTopScores;
import dev.lockstep.internal.ml.factors.TopScores;
import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import dev.lockstep.internal.spark.shim.mllib.scoring.TaskScorers;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Spliterators;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Tuple2;

/** One task's rows of {@code recommendForAllUsers} and its like. Not thread safe. */
@SuppressWarnings("serial") // Its lambdas travel only to the tasks of its own queries.
public final class Recommendations {
  private static final Logger LOG = LoggerFactory.getLogger(Recommendations.class);

  /** With more numbers among the candidates, a block is worth sending to an idle core. */
  private static final int MIN_SPREAD_VALUES = 1 << 16;

  /** In multiplications. With fewer, a task would spend longer on starting a GPU. */
  private static final long WORK_BEFORE_DEVICE = 1L << 28;

  /** A block's recommendations are all on the heap at once. */
  private static final int BLOCK_ENTRIES = 1 << 17;

  private final int[] ids;
  private final float[] candidates;
  private final int rank;
  private final int wanted;
  private TopScores search;
  private boolean mayMove = true;
  private long work;

  private Recommendations(FactorTable table, int most) {
    this.ids = table.ids().value();
    this.candidates = table.values().value();
    this.rank = table.rank();
    this.wanted = Math.min(most, ids.length);
    this.search = new HeapTopScores(candidates, rank, wanted);
  }

  /** Returns each of the factors' ids with its best {@code most} candidates, the best first. */
  public static Dataset<Row> of(
      Factors factors, String column, FactorTable candidates, String candidateColumn, int most) {
    JavaRDD<Tuple2<int[], float[]>> blocks = factors.blocks();
    int cores = blocks.context().defaultParallelism();
    if (blocks.getNumPartitions() < cores
        && candidates.values().value().length >= MIN_SPREAD_VALUES) {
      blocks = blocks.repartition(cores);
    }
    int rank = candidates.rank();
    int rows = BLOCK_ENTRIES / Math.min(most, candidates.ids().value().length) + 1;
    StructType entry =
        new StructType()
            .add(candidateColumn, DataTypes.IntegerType)
            .add("rating", DataTypes.FloatType);
    return Trees.dataFrame(
        factors.rows().sparkSession(),
        blocks
            .flatMap(block -> pieces(block, rank, rows))
            .mapPartitions(
                own -> {
                  Recommendations task = new Recommendations(candidates, most);
                  return StreamSupport.stream(Spliterators.spliteratorUnknownSize(own, 0), false)
                      .flatMap(task::rows)
                      .iterator();
                }),
        new StructType()
            .add(column, DataTypes.IntegerType, false)
            .add("recommendations", DataTypes.createArrayType(entry)));
  }

  private static Iterator<Tuple2<int[], float[]>> pieces(
      Tuple2<int[], float[]> block, int rank, int rows) {
    int all = block._1().length;
    return IntStream.iterate(0, from -> from < all, from -> from + rows)
        .mapToObj(
            from -> {
              int to = Math.min(all, from + rows);
              return new Tuple2<>(
                  Arrays.copyOfRange(block._1(), from, to),
                  Arrays.copyOfRange(block._2(), from * rank, to * rank));
            })
        .iterator();
  }

  private Stream<InternalRow> rows(Tuple2<int[], float[]> block) {
    long[] best = search(block._2());
    return IntStream.range(0, block._1().length)
        .mapToObj(row -> row(block._1()[row], best, row * wanted));
  }

  private InternalRow row(int id, long[] best, int from) {
    TopScores.sort(best, from, from + wanted);
    Object[] entries = new Object[wanted];
    Arrays.setAll(
        entries,
        i ->
            new GenericInternalRow(
                new Object[] {ids[(int) best[from + i]], TopScores.scoreOf(best[from + i])}));
    return new GenericInternalRow(new Object[] {id, new GenericArrayData(entries)});
  }

  /** Like a model's other outputs, it must also work where a GPU is missing or full. */
  private long[] search(float[] factors) {
    work += (long) factors.length * ids.length;
    try {
      if (mayMove && work > WORK_BEFORE_DEVICE) {
        mayMove = false;
        TaskScorers.gpuOfTask(() -> search.close())
            .ifPresent(device -> search = new DeviceTopScores(device, candidates, rank, wanted));
      }
      return search.of(factors);
    } catch (LockstepException e) {
      LOG.warn("A model recommends on the CPU, since this task cannot use a GPU: {}", e.toString());
      search.close();
      search = new HeapTopScores(candidates, rank, wanted);
      return search.of(factors);
    }
  }
}
