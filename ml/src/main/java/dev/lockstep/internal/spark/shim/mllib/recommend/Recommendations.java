package dev.lockstep.internal.spark.shim.mllib.recommend;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.ml.factors.DeviceTopScores;
import dev.lockstep.internal.ml.factors.HeapTopScores;
import dev.lockstep.internal.ml.factors.TopScores;
import dev.lockstep.internal.spark.shim.mllib.scoring.TaskScorers;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Spliterators;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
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
      Dataset<Row> factors,
      String column,
      FactorTable candidates,
      String candidateColumn,
      int most) {
    int rows =
        Math.min(
            FactorTable.BLOCK_ROWS,
            BLOCK_ENTRIES / Math.min(most, candidates.ids().value().length) + 1);
    JavaRDD<Tuple2<int[], float[]>> blocks = FactorTable.blocks(factors, candidates.rank(), rows);
    int cores = blocks.context().defaultParallelism();
    if (blocks.getNumPartitions() < cores
        && candidates.values().value().length >= MIN_SPREAD_VALUES) {
      blocks = blocks.repartition(cores);
    }
    StructType entry =
        new StructType()
            .add(candidateColumn, DataTypes.IntegerType)
            .add("rating", DataTypes.FloatType);
    return factors
        .sparkSession()
        .createDataFrame(
            blocks.mapPartitions(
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

  private Stream<Row> rows(Tuple2<int[], float[]> block) {
    long[] best = search(block._2());
    return IntStream.range(0, block._1().length)
        .mapToObj(
            row ->
                RowFactory.create(
                    block._1()[row],
                    Arrays.stream(best, row * wanted, (row + 1) * wanted)
                        .boxed()
                        .sorted(Comparator.comparing(TopScores::scoreOf).reversed())
                        .map(
                            entry ->
                                RowFactory.create(ids[entry.intValue()], TopScores.scoreOf(entry)))
                        .toArray(Row[]::new)));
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
