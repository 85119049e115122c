package dev.lockstep.internal.ml.als;

import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.ElementType;
import dev.lockstep.Matrix;
import dev.lockstep.Shard;
import dev.lockstep.barrier.Rows;
import dev.lockstep.barrier.ShardFunction;
import dev.lockstep.internal.ml.fit.MemoryCheck;
import dev.lockstep.internal.ml.fit.ProgressReport;
import dev.lockstep.internal.ml.fit.RowOpsFactory;
import dev.lockstep.internal.ml.ops.Workers;
import dev.lockstep.internal.ml.train.HeapBudget;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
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
          comm.rank() == 0 ? new ProgressReport(estimator) : (iteration, maxIter, loss) -> {});
      return Stream.concat(
              rows(comm, RatingLoader.USERS, sides, fit),
              rows(comm, RatingLoader.ITEMS, sides, fit))
          .iterator();
    }
  }

  private Stream<Row> rows(Communicator comm, int side, List<Side> sides, Alternation fit) {
    Matrix factors = fit.own(side).columns(0, settings.rank());
    int first = sides.get(side).firstRows()[comm.rank()];
    int[] keys = new int[2 * factors.rows()];
    Arrays.setAll(keys, at -> at % 2 == 0 ? side : sides.get(side).ids()[first + at / 2]);
    Matrix named = comm.device().matrix(ElementType.INT32, factors.rows(), 2);
    named.values().copyFrom(keys);
    return Rows.of(SCHEMA, named.columns(0, 1), named.columns(1, 1), factors);
  }
}
