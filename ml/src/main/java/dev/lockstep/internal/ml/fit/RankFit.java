package dev.lockstep.internal.ml.fit;

import dev.lockstep.Communicator;
import dev.lockstep.ElementType;
import dev.lockstep.Shard;
import dev.lockstep.barrier.ShardFunction;
import dev.lockstep.internal.ml.data.RankTiles;
import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.Workers;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.HeapBudget;
import dev.lockstep.internal.ml.train.Progress;
import dev.lockstep.internal.ml.train.Serialized;
import java.io.Serializable;
import java.util.Optional;

/**
 * What each rank of a fit runs. Rank 0 returns the serialised result, and the others nothing.
 *
 * @param partitionRows by partition, the number of rows in its tiles
 * @param estimator the uid, for the tab
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record RankFit<R extends Serializable>(
    Algorithm<R> algorithm,
    RowStats stats,
    long[] partitionRows,
    ElementType computeType,
    MemoryCheck memory,
    String estimator)
    implements ShardFunction<Shard, byte[]> {
  record Outcome<R extends Serializable>(R result, String backend) implements Serializable {}

  @Override
  public byte[] call(Communicator comm, Shard shard) {
    RankTiles tiles = new RankTiles(shard, stats.features(), stats.sizes());
    try (Workers workers = RowOpsFactory.workers();
        RowOps local = RowOpsFactory.create(comm.device(), tiles, workers, computeType)) {
      Progress progress = ProgressReport.onRank(comm.rank(), estimator);
      Footprint footprint = algorithm.footprint(stats);
      HeapBudget.Reservation heap =
          memory.onRank(
              footprint, comm.rank(), local.scratchBytes(footprint.sums(), footprint.rowWidth()));
      try (heap) {
        FitContext context =
            new FitContext(
                comm,
                tiles,
                local,
                workers,
                stats,
                partitionRows,
                shard.workspaceBytes(),
                progress,
                memory.during(footprint, heap));
        Optional<R> result = algorithm.fit(context);
        return comm.rank() == 0
            ? Serialized.write(new Outcome<>(result.orElseThrow(), comm.device().backend()))
            : new byte[0];
      }
    }
  }

  /** Reads what rank 0 returned. */
  @SuppressWarnings("unchecked") // The caller ran an algorithm of that result.
  static <R extends Serializable> Outcome<R> outcome(byte[] bytes) {
    return (Outcome<R>) Serialized.read(bytes);
  }
}
