package dev.lockstep.internal.spark.attempt;

import dev.lockstep.internal.spark.rpc.SavedCheckpoint;
import dev.lockstep.internal.spark.storage.CheckpointFolder;
import dev.lockstep.internal.spark.task.RpcDriverClient;
import org.apache.spark.SparkContext;
import org.jspecify.annotations.Nullable;

/** The checkpoint that one job passes from attempt to attempt, and its files. Not thread safe. */
final class JobCheckpoints {
  private final @Nullable CheckpointFolder folder;
  private @Nullable SavedCheckpoint last;

  JobCheckpoints(SparkContext context) {
    this.folder = CheckpointFolder.in(context).orElse(null);
  }

  RpcDriverClient client(int attempt, long id) {
    return new RpcDriverClient(attempt, id, last, folder);
  }

  void keep(SavedCheckpoint checkpoint) {
    last = checkpoint;
  }

  /**
   * Deletes the job's files. Most jobs have none, and then do not touch the storage.
   *
   * @param flawless whether no rank has failed, which can leave a file that the driver never heard
   *     of
   */
  void end(boolean flawless) {
    if (folder != null && (last != null || !flawless)) {
      folder.delete();
    }
  }
}
