package dev.lockstep.internal.learn;

import dev.lockstep.internal.Units;

/** Refuses a model that a rank's heap cannot hold, which would else take the executor down. */
final class Heap {
  private Heap() {}

  static void require(long reals, String what) {
    long most = Runtime.getRuntime().maxMemory();
    if (reals * Double.BYTES > most) {
      throw new IllegalArgumentException(
          "%s needs about %s of heap on each executor, which has %s. Raise spark.executor.memory."
              .formatted(what, Units.size(reals * Double.BYTES), Units.size(most)));
    }
  }
}
