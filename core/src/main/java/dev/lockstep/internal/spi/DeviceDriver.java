package dev.lockstep.internal.spi;

import dev.lockstep.internal.spi.comm.CommFamily;
import dev.lockstep.internal.spi.comm.Peers;
import java.util.function.Supplier;

/**
 * A backend's driver for one device's memory and streams. Arguments have been checked, and sizes
 * are never 0.
 *
 * <p>The caller holds the device's lock around all calls but {@link #compile}, {@link #blas},
 * {@link #math}, {@link #newSlab} and {@link BackendStream#advance}. No call waits for a stream.
 * Failures are {@link BackendException}s. An {@link IllegalArgumentException} refuses an argument
 * that only the backend can judge, and changes nothing.
 */
public interface DeviceDriver {
  DeviceInfo info();

  /**
   * Returns the main stream, which "the stream" means here. Collectives run on it, and the pool
   * allocates and frees in its order.
   */
  BackendStream stream();

  BackendStream newStream();

  /** Wraps another library's stream, which closing leaves alone. */
  BackendStream borrowStream(long address);

  /** Refuses memory that is not this device's. */
  void checkBorrowable(long address, long bytes);

  /**
   * Returns the address of another process's allocation on this device. The stream must be idle.
   */
  default long openShared(byte[] handle) {
    throw new UnsupportedOperationException("This backend's memory has no handles.");
  }

  /** Closes what {@link #openShared} returned. The stream must be idle. */
  default void closeShared(long address) {}

  /**
   * Returns memory that later operations on the stream may use, or 0 if the device has too little.
   */
  long allocate(long bytes);

  /** Gives memory back to the pool. Earlier operations on the stream may still be using it. */
  void free(long address, long bytes);

  /** Returns memory that can be a window, or 0. The stream must be idle. */
  long allocateSymmetric(long bytes);

  /** Frees what {@link #allocateSymmetric} returned. The stream must be idle. */
  void freeSymmetric(long address);

  /** Returns what the pool has taken from the device, in use or not. */
  long reservedBytes();

  /** Returns the device's free memory, which no process has taken. */
  long freeBytes();

  /** Gives the pool's unused memory back to the device. The stream must be idle. */
  void trim();

  /** Returns pinned host memory, which copies and kernels can reach. The stream must be idle. */
  long allocateStaging(long bytes);

  /** Frees what {@link #allocateStaging} returned. The stream must be idle. */
  void freeStaging(long address);

  /** Does what it can of allocating pinned memory without the lock, so that tasks do so at once. */
  default HostSlab newSlab(long bytes) {
    return HostSlab.ofStaging(this, bytes);
  }

  /** Compiles a kernel, and returns the step that loads it, for which the stream must be idle. */
  Supplier<DeviceFunction> compile(KernelSource source);

  /** Loads BLAS, and returns the step that opens it, for which the stream must be idle. */
  Supplier<DeviceBlas> blas();

  /** Returns the arithmetic for a task. It loads nothing yet. */
  DeviceMath math(DeviceMath.Resources resources);

  /** Returns a new timer for a trace. The stream must be idle. */
  DeviceTimer timer();

  /** Returns communicators on the stream, not yet connected. */
  CommFamily family(Peers peers);

  /** Releases everything. The stream must be idle, or dead. */
  void close();
}
