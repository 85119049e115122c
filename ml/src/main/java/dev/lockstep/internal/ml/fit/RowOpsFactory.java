package dev.lockstep.internal.ml.fit;

import dev.lockstep.Device;
import dev.lockstep.ElementType;
import dev.lockstep.barrier.CurrentRank;
import dev.lockstep.internal.ml.data.RankTiles;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.cpu.CpuRowOps;
import dev.lockstep.internal.ml.ops.gpu.GpuRowOps;
import dev.lockstep.internal.ml.score.GpuUse;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;

/** The one place where a fit asks which backend it runs on. */
final class RowOpsFactory {
  private RowOpsFactory() {}

  /** Returns the passes over a rank's tiles. Call it on the thread of the rank's task. */
  static RowOps create(Device device, RankTiles tiles, ElementType computeType) {
    TaskContext task = TaskContext.get();
    if (device.backend().equals("cpu")) {
      return new CpuRowOps(tiles, CurrentRank.cores(), () -> checkNotKilled(task));
    }
    GpuUse.begin();
    return new GpuRowOps(tiles, device, tiles.shard().workspaceBytes(), computeType);
  }

  private static void checkNotKilled(TaskContext task) {
    if (task.isInterrupted()) {
      throw new TaskKilledException();
    }
  }
}
