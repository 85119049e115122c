package dev.lockstep.internal.ml.score;

/**
 * Whether a fit or a model has used a GPU in this JVM, after which another use is cheap to start.
 */
public final class GpuUse {
  private static volatile boolean begun;

  private GpuUse() {}

  public static void begin() {
    begun = true;
  }

  static boolean hasBegun() {
    return begun;
  }
}
