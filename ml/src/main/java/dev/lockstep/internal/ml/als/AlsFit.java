package dev.lockstep.internal.ml.als;

import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.Matrix;
import dev.lockstep.Shard;
import dev.lockstep.barrier.ShardFunction;
import dev.lockstep.internal.ml.fit.MemoryCheck;
import dev.lockstep.internal.ml.fit.ProgressReport;
import dev.lockstep.internal.ml.fit.RowOpsFactory;
import dev.lockstep.internal.ml.ops.Workers;
import dev.lockstep.internal.ml.train.HeapBudget;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * What each rank of a fit runs. It returns the factors of its own users and items.
 *
 * @param estimator the uid, for the tab
 */
record AlsFit(AlsSettings settings, MemoryCheck memory, String estimator)
    implements ShardFunction<Shard, Iterator<Row>> {
  /** The side is {@link RatingLoader#USERS} or {@link RatingLoader#ITEMS}. */
  static final StructType SCHEMA =
      new StructType()
          .add("side", DataTypes.IntegerType, false)
          .add("id", DataTypes.IntegerType, false)
          .add("features", DataTypes.createArrayType(DataTypes.FloatType, false));

  private static final int PIECE_VALUES = 1 << 16;

  @Override
  public Iterator<Row> call(Communicator comm, Shard shard) {
    Device device = comm.device();
    boolean onCpu = device.backend().equals("cpu");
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
      List<Side> sides = Side.count(comm, shard.blocks(), workers, settings.rank(), heap);
      if (sides.get(RatingLoader.USERS).ids().length == 0) {
        throw new IllegalArgumentException(
            "The dataset is empty: it has 0 ratings. A fit needs at least one.");
      }
      Alternation fit = new Alternation(comm, settings, sides);
      fit.run(
          RatingExchange.run(comm, shard, sides, workers, ops),
          ops,
          workers,
          ProgressReport.onRank(comm.rank(), estimator));
      return rows(comm, sides, fit);
    }
  }

  /**
   * Only one piece is on the heap at a time. {@code Rows.of} would make an object of each float.
   */
  private Iterator<Row> rows(Communicator comm, List<Side> sides, Alternation fit) {
    int stride = settings.stride();
    int step = PIECE_VALUES / stride + 1;
    List<Supplier<Stream<Row>>> pieces = new ArrayList<>();
    for (int side : new int[] {RatingLoader.USERS, RatingLoader.ITEMS}) {
      Matrix factors = fit.own(side);
      int[] ids = sides.get(side).ids();
      for (int from = 0; from < factors.rows(); from += step) {
        Matrix piece = factors.rows(from, Math.min(step, factors.rows() - from));
        int first = sides.get(side).firstRows()[comm.rank()] + from;
        pieces.add(
            () -> {
              float[] values = piece.values().toFloatArray();
              return IntStream.range(0, piece.rows())
                  .mapToObj(
                      row ->
                          RowFactory.create(
                              side,
                              ids[first + row],
                              Arrays.copyOfRange(
                                  values, row * stride, row * stride + settings.rank())));
            });
      }
    }
    return pieces.stream().flatMap(Supplier::get).iterator();
  }
}
