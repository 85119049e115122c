package dev.lockstep.internal.ml.fit;

import dev.lockstep.Communicator;
import dev.lockstep.Shard;
import dev.lockstep.barrier.ShardFunction;
import dev.lockstep.internal.metrics.FitProgress;
import dev.lockstep.internal.ml.data.RankTiles;
import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.cpu.CpuRowOps;
import dev.lockstep.internal.ml.ops.gpu.GpuRowOps;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.internal.ml.train.HeapBudget;
import dev.lockstep.internal.ml.train.Progress;
import dev.lockstep.internal.resident.TaskShard;
import dev.lockstep.internal.spark.serde.JavaSerde;
import dev.lockstep.internal.spark.shim.TaskShim;
import dev.lockstep.internal.spark.task.TaskRank;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import org.apache.spark.TaskContext;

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
    MemoryCheck memory,
    String estimator)
    implements ShardFunction<List<Shard>, byte[]> {
  @Override
  public byte[] call(Communicator comm, List<Shard> shards) {
    TaskShard shard = (TaskShard) shards.get(0);
    RankTiles tiles = new RankTiles(shard, stats.features(), stats.sizes());
    try (RowOps local =
        comm.device().backend().equals("cpu")
            ? new CpuRowOps(
                tiles, TaskRank.current().cores(), TaskShim.killCheck(TaskContext.get()))
            : new GpuRowOps(tiles, comm.device(), shard.workspaceBytes())) {
      TaskRank rank = TaskRank.current();
      Progress progress =
          (iteration, maxIter, loss) -> {
            if (comm.rank() == 0) {
              rank.progressed(new FitProgress(estimator, iteration, maxIter, loss));
            }
          };
      FitContext context =
          new FitContext(
              comm, tiles, local, stats, partitionRows, shard.workspaceBytes(), progress);
      Footprint footprint = algorithm.footprint(stats);
      HeapBudget.Reservation heap =
          memory.onRank(
              footprint, comm.rank(), local.scratchBytes(footprint.sums(), footprint.rowWidth()));
      try (heap) {
        Optional<R> result = algorithm.fit(context);
        return comm.rank() == 0 ? JavaSerde.of(result.orElseThrow()) : new byte[0];
      }
    }
  }
}
