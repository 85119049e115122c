package dev.lockstep.internal.spark.shim.mllib;

import org.apache.spark.SparkEnv;

/** What Spark's {@code MemoryManager} knows of this JVM. */
public final class StorageMemory {
  private StorageMemory() {}

  /** Returns the bytes of heap that cached blocks take. */
  public static long onHeapUsed() {
    return SparkEnv.get().memoryManager().onHeapStorageMemoryUsed();
  }
}
