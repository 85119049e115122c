package dev.lockstep.internal.spi;

import dev.lockstep.internal.spi.comm.CommFamily;
import dev.lockstep.internal.spi.comm.Peers;
import java.util.function.Supplier;

/**
 * One device's memory and streams. Arguments have been checked, and sizes are never 0.
 *
 * <p>The caller holds one lock around all calls but {@link #compile}, {@link #blas} and {@link
 * BackendStream#advance}. No call waits for a stream. Failures are {@link BackendException}s;
 * {@link IllegalArgumentException} refuses what only the backend can judge, and changes nothing.
 */
public interface DeviceDriver {
  DeviceInfo info();

  /** Returns "the stream": the one of the collectives, which also orders the pool. */
  BackendStream stream();

  BackendStream newStream();

  /** Wraps another library's stream, which closing leaves alone. */
  BackendStream borrowStream(long address);

  /** Refuses memory that is not this device's. */
  void checkBorrowable(long address, long bytes);

  /** Returns memory for the operations that follow, or 0 if the device has too little. */
  long allocate(long bytes);

  /** Returns memory to the pool, for the operations that follow. */
  void free(long address, long bytes);

  /** Returns memory that can be a window, or 0. The stream must be idle. */
  long allocateSymmetric(long bytes);

  /** The stream must be idle. */
  void freeSymmetric(long address);

  /** Returns what the pool has taken from the device, in use or not. */
  long reservedBytes();

  /** Returns what no one has taken from the device. */
  long freeBytes();

  /** Gives the pool's unused memory back to the device. The stream must be idle. */
  void trim();

  /** Returns pinned host memory, which copies and kernels can reach. The stream must be idle. */
  long allocateStaging(long bytes);

  /** The stream must be idle. */
  void freeStaging(long address);

  /** Compiles a kernel, and returns the step that loads it, for which the stream must be idle. */
  Supplier<DeviceFunction> compile(KernelSource source);

  /** Loads BLAS, and returns the step that opens it, for which the stream must be idle. */
  Supplier<DeviceBlas> blas();

  /** The stream must be idle. */
  DeviceTimer timer();

  /** Returns communicators on the stream, not yet connected. They own the peers' sockets. */
  CommFamily family(Peers peers);

  /** Releases everything. The stream must be idle, or dead. */
  void close();
}
