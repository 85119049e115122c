package dev.lockstep.internal.spark.shim;

import java.io.IOException;
import java.util.Optional;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.storage.BlockResult;
import org.apache.spark.storage.RDDBlockId;
import org.apache.spark.storage.StorageLevel;
import scala.collection.immutable.HashSet;
import scala.reflect.ClassTag;

/** Stores byte arrays in Spark's block managers, as the blocks of an RDD that no job has. */
public final class BlockShim {
  /**
   * With the tag of byte arrays Spark would use its Kryo, which fails once a record is registered.
   */
  private static final ClassTag<byte[]> BYTES = ScalaBridge.anyTag();

  private BlockShim() {}

  public static int newRddId(SparkContext context) {
    return context.newRddId();
  }

  /** Stores a block on this executor's disk. */
  public static void put(int rddId, int partition, byte[] bytes) throws IOException {
    RDDBlockId block = new RDDBlockId(rddId, partition);
    if (!SparkEnv.get()
        .blockManager()
        .putSingle(block, bytes, StorageLevel.DISK_ONLY(), true, BYTES)) {
      throw new IOException("Spark refused the block " + block);
    }
  }

  /**
   * Copies a block to another executor, and returns whether one took it. A storage level with two
   * replicas would go by a list of peers that can be a minute old, and would not report a failure.
   */
  public static boolean replicate(int rddId, int partition) {
    return SparkEnv.get()
        .blockManager()
        .replicateBlock(new RDDBlockId(rddId, partition), new HashSet<>(), 2, scala.Option.empty());
  }

  /** Returns a block from any executor that has it. */
  public static Optional<byte[]> get(int rddId, int partition) {
    scala.Option<BlockResult> found =
        SparkEnv.get().blockManager().get(new RDDBlockId(rddId, partition), BYTES);
    byte[] bytes = null;
    // Spark releases the block's lock only when the iterator has ended.
    while (found.isDefined() && found.get().data().hasNext()) {
      bytes = (byte[]) found.get().data().next();
    }
    return Optional.ofNullable(bytes);
  }

  /** Has the executors free the RDD's blocks, and does not wait for them. */
  public static void removeAll(SparkContext context, int rddId) {
    context.unpersistRDD(rddId, false);
  }
}
