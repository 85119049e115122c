package dev.lockstep.internal.spark.shim;

import dev.lockstep.LockstepException;

/** Gives an interrupt of the driver's thread one outcome, whichever of Spark's calls it ends. */
public final class Interrupts {
  private Interrupts() {}

  /** Sets the thread's flag again, and returns the exception to throw. */
  public static LockstepException cancelled(Throwable interrupt) {
    Thread.currentThread().interrupt();
    return new LockstepException(
        "The driver's thread was interrupted, so the job was cancelled.", interrupt);
  }

  /** Throws {@link #cancelled} if that is what ended a call that this thread made. */
  public static void check(Throwable fromCall) {
    if (fromCall instanceof InterruptedException) {
      throw cancelled(fromCall);
    }
  }
}
