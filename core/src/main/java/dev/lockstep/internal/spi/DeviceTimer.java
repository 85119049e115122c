package dev.lockstep.internal.spi;

import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Times operations on a device's streams, for a trace, under the rules of {@link DeviceDriver}. */
public interface DeviceTimer {
  /** The moment at which a stream reaches a place. */
  interface Stamp {
    /** Returns it as {@link System#nanoTime} would, or nothing while it lies ahead. */
    OptionalLong poll();
  }

  /** Queues a stamp, or returns null for a stream that it cannot time. */
  @Nullable Stamp stamp(BackendStream backendStream);

  /** Runs a step inside a range that the vendor's profiler shows. */
  default void inRange(String name, Runnable step) {
    step.run();
  }

  /** Releases every stamp. */
  default void close() {}
}
