package dev.lockstep.internal.spark.storage;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.config.Warnings;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.spark.rpc.BlockingCall;
import dev.lockstep.internal.spark.shim.BlockShim;
import java.io.Serializable;
import org.apache.spark.SparkContext;

/**
 * The storage for the partitions that one barrier stage writes. Each stage has its own, so that a
 * reader never meets what another attempt wrote.
 */
public sealed interface PartitionStore extends Serializable {
  /**
   * Returns a new one, in the checkpoint directory if the application has that.
   *
   * @param replicate whether there is a second executor to hold copies
   */
  static PartitionStore create(SparkContext context, boolean replicate) {
    return CheckpointFolder.in(context)
        .<PartitionStore>map(InFolder::new)
        .orElseGet(() -> new OnExecutors(BlockShim.newRddId(context), replicate));
  }

  void write(int partition, byte[] bytes, Wait wait);

  byte[] read(int partition, Wait wait);

  /** Frees all partitions. Only the driver calls it. */
  void delete(SparkContext context);

  /** Files, which outlast all executors. */
  record InFolder(CheckpointFolder folder) implements PartitionStore {
    @Override
    public void write(int partition, byte[] bytes, Wait wait) {
      folder.write("part-" + partition, bytes, wait);
    }

    @Override
    public byte[] read(int partition, Wait wait) {
      return folder.read("part-" + partition, wait);
    }

    @Override
    public void delete(SparkContext context) {
      folder.delete();
    }
  }

  /**
   * Blocks on the executors' disks. They count as an RDD's, so dynamic allocation spares their
   * executors, and Spark copies them again when it loses or decommissions one.
   */
  record OnExecutors(int rddId, boolean replicate) implements PartitionStore {
    @Override
    public void write(int partition, byte[] bytes, Wait wait) {
      boolean safe =
          BlockingCall.run(
              "Storing a partition on the executor's disk",
              () -> {
                BlockShim.put(rddId, partition, bytes);
                return !replicate || BlockShim.replicate(rddId, partition);
              },
              wait);
      if (!safe) {
        Warnings.once(
            "No other executor took a copy of the rows of toDataset(), so they are lost if this one"
                + " is. Call SparkContext.setCheckpointDir() to store them there.");
      }
    }

    @Override
    public byte[] read(int partition, Wait wait) {
      return BlockingCall.run("Fetching a partition", () -> BlockShim.get(rddId, partition), wait)
          .orElseThrow(
              () ->
                  new LockstepException(
                      "Rows of a DataFrame from toDataset() are lost, with every executor that held"
                          + " them. Call toDataset() again. After SparkContext.setCheckpointDir(),"
                          + " its rows outlast all executors."));
    }

    @Override
    public void delete(SparkContext context) {
      if (!context.isStopped()) {
        BlockShim.removeAll(context, rddId);
      }
    }
  }
}
