package dev.lockstep.internal.ml.fit;

import dev.lockstep.Device;
import dev.lockstep.ElementType;
import dev.lockstep.barrier.CurrentRank;
import dev.lockstep.internal.ml.data.RankTiles;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.Workers;
import dev.lockstep.internal.ml.ops.cpu.CpuRowOps;
import dev.lockstep.internal.ml.ops.gpu.GpuRowOps;
import dev.lockstep.internal.ml.score.GpuUse;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;

/** The maker of a rank's threads, and of the passes that suit its backend. */
public final class RowOpsFactory {
  private RowOpsFactory() {}

  /** Call it on the thread of the rank's task. */
  public static Workers workers() {
    TaskContext task = TaskContext.get();
    return new Workers(CurrentRank.cores(), () -> checkNotKilled(task));
  }

  /** Returns the passes over a rank's tiles. */
  static RowOps create(Device device, RankTiles tiles, Workers workers, ElementType computeType) {
    if (device.backend().equals("cpu")) {
      return new CpuRowOps(tiles, workers);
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
