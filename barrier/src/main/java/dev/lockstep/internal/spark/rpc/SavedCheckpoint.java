package dev.lockstep.internal.spark.rpc;

import java.io.Serializable;

/**
 * A checkpoint as the driver holds it: the bytes of a small one, or where a large one is.
 *
 * @param state empty if it is in a file
 * @param file its name in the job's folder of Spark's checkpoint directory, or empty
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record SavedCheckpoint(byte[] state, String file) implements Serializable {
  public boolean isFile() {
    return !file.isEmpty();
  }
}
