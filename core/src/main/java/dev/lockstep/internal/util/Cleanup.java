package dev.lockstep.internal.util;

import java.util.List;

/**
 * Helpers that run every step of a release even if one fails, and keep later failures as
 * suppressed.
 */
public final class Cleanup {
  private Cleanup() {}

  public static void all(Runnable... steps) {
    all(List.of(steps));
  }

  public static void all(List<? extends Runnable> steps) {
    RuntimeException first = null;
    for (Runnable step : steps) {
      try {
        step.run();
      } catch (RuntimeException e) {
        if (first == null) {
          first = e;
        } else {
          first.addSuppressed(e);
        }
      }
    }
    if (first != null) {
      throw first;
    }
  }

  /** Rolls back after {@code failure}, which stays the exception to throw. */
  public static void after(Throwable failure, Runnable... steps) {
    try {
      all(steps);
    } catch (RuntimeException e) {
      failure.addSuppressed(e);
    }
  }
}
