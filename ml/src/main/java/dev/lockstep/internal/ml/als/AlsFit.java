package dev.lockstep.internal.ml.als;

import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.ElementType;
import dev.lockstep.Matrix;
import dev.lockstep.Shard;
import dev.lockstep.barrier.ShardFunction;
import dev.lockstep.internal.ml.fit.MemoryCheck;
import dev.lockstep.internal.ml.fit.ProgressReport;
import dev.lockstep.internal.ml.fit.RowOpsFactory;
import dev.lockstep.internal.ml.ops.Workers;
import dev.lockstep.internal.ml.ratings.OwnRatings;
import dev.lockstep.internal.ml.ratings.RatingExchange;
import dev.lockstep.internal.ml.ratings.RatingLoader;
import dev.lockstep.internal.ml.ratings.RatingOps;
import dev.lockstep.internal.ml.ratings.Side;
import dev.lockstep.internal.ml.score.GpuUse;
import dev.lockstep.internal.ml.train.HeapBudget;
import dev.lockstep.internal.spark.shim.mllib.recommend.Factors;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import scala.Tuple2;

/**
 * What each rank of a fit runs. It returns the factors of its own users and items.
 *
 * @param estimator the uid, for the tab
 */
record AlsFit(AlsSettings settings, MemoryCheck memory, String estimator)
    implements ShardFunction<Shard, Iterator<Row>> {
  /**
   * A row has a block of ids and their factors, as a device stores them, since a row for each id
   * would take longer to encode than to fit. The side is {@link Side#word}.
   */
  static final StructType SCHEMA =
      new StructType()
          .add("side", DataTypes.IntegerType)
          .add("ids", DataTypes.BinaryType)
          .add("factors", DataTypes.BinaryType);

  private static final int BLOCK_VALUES = 1 << 16;

  @Override
  public Iterator<Row> call(Communicator comm, Shard shard) {
    Device device = comm.device();
    boolean onCpu = device.backend().equals("cpu");
    if (!onCpu) {
      GpuUse.begin();
    }
    try (Workers workers = RowOpsFactory.workers();
        HeapBudget.Reservation heap =
            memory.onRank(
                settings.footprint(),
                comm.rank(),
                onCpu ? workers.cores() * RowEquations.bytes(settings.rank()) : 0);
        AlsOps ops =
            onCpu
                ? new CpuAlsOps(settings, workers)
                : new GpuAlsOps(device, settings, shard.workspaceBytes())) {
      List<Side> sides;
      Alternation fit;
      List<OwnRatings> ratings;
      try (RatingOps sorter = RatingOps.on(device, shard.workspaceBytes(), workers)) {
        sides = Side.count(comm, shard, sorter, settings.rank(), heap);
        if (sides.get(RatingLoader.USERS).ids().length == 0) {
          throw new IllegalArgumentException(
              "The dataset is empty: it has 0 ratings. A fit needs at least one.");
        }
        fit = new Alternation(comm, settings, sides);
        ratings = new RatingExchange(comm, sorter).run(shard, sides);
      }
      fit.run(ratings, ops, workers, ProgressReport.onRank(comm.rank(), estimator));
      return rows(comm, sides, fit);
    }
  }

  /** Only one block is on the heap at a time. */
  private Iterator<Row> rows(Communicator comm, List<Side> sides, Alternation fit) {
    int step = Math.min(Factors.BLOCK_ROWS, BLOCK_VALUES / settings.stride() + 1);
    List<Supplier<Row>> blocks = new ArrayList<>();
    for (Side side : sides) {
      Matrix factors = fit.own(side.word());
      for (int from = 0; from < factors.rows(); from += step) {
        Matrix block = factors.rows(from, Math.min(step, factors.rows() - from));
        int first = side.firstRows()[comm.rank()] + from;
        blocks.add(
            () -> {
              ByteBuffer ids = ByteBuffer.allocate(Integer.BYTES * block.rows());
              ids.asIntBuffer().put(side.ids(), first, block.rows());
              return RowFactory.create(
                  side.word(),
                  ids.array(),
                  block.values().reinterpret(ElementType.INT8).toByteArray());
            });
      }
    }
    return blocks.stream().map(Supplier::get).iterator();
  }

  /**
   * Returns the ids of one of those rows, and their factors without the zeros that fill them up.
   */
  static Tuple2<int[], float[]> decode(InternalRow row, AlsSettings settings) {
    IntBuffer stored = ByteBuffer.wrap(row.getBinary(1)).asIntBuffer();
    int[] ids = new int[stored.remaining()];
    stored.get(ids);
    FloatBuffer padded =
        ByteBuffer.wrap(row.getBinary(2)).order(ByteOrder.nativeOrder()).asFloatBuffer();
    float[] factors = new float[ids.length * settings.rank()];
    for (int i = 0; i < ids.length; i++) {
      padded.get(i * settings.stride(), factors, i * settings.rank(), settings.rank());
    }
    return new Tuple2<>(ids, factors);
  }
}
