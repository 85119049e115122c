package dev.lockstep.internal.spi;

import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A timer of operations on a device's streams, for a trace. The rules of {@link DeviceDriver} hold
 * here too.
 */
public interface DeviceTimer {
  /** A time stamp that is taken when a stream reaches it, as a CUDA event is. */
  interface Stamp {
    /**
     * Returns the time on the scale of {@link System#nanoTime}, or nothing if the stream has not
     * reached it.
     */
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
