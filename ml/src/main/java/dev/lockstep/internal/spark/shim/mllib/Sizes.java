package dev.lockstep.internal.spark.shim.mllib;

import org.apache.spark.util.Utils$;

/** Sizes as Spark writes them in its own messages. */
public final class Sizes {
  private Sizes() {}

  /** Writes a size such as {@code 2.5 GiB}. */
  public static String format(long bytes) {
    return Utils$.MODULE$.bytesToString(bytes);
  }
}
