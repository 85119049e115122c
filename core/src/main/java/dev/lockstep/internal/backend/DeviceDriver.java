package dev.lockstep.internal.backend;

/**
 * One device's memory and its one stream. Operations run in the order of the calls, and each takes
 * a ticket; tickets count up from 1. Arguments have been checked, and sizes are never 0.
 *
 * <p>The caller holds one lock around all calls but {@link #advance}. No call waits for the stream.
 * Failures are {@link BackendException}s.
 */
public interface DeviceDriver {
  DeviceInfo info();

  /** Returns memory for the operations that follow, or 0 if the device has too little. */
  long allocate(long bytes);

  /** Returns memory to the pool, for the operations that follow. */
  void free(long address, long bytes);

  /** Returns what the pool has taken from the device, in use or not. */
  long reservedBytes();

  /** Returns what no one has taken from the device. */
  long freeBytes();

  /** Gives the pool's unused memory back to the device. The stream must be idle. */
  void trim();

  /** Returns host memory that {@link #copy} can reach without blocking. The stream must be idle. */
  long allocateStaging(long bytes);

  /** The stream must be idle. */
  void freeStaging(long address);

  /** Copies between any two places in device or staging memory. */
  void copy(long to, long from, long bytes);

  void zero(long address, long bytes);

  /** Returns the ticket of the latest operation, or 0. */
  long lastTicket();

  /** Returns whether the operation has left the stream, which an aborted one does too. */
  boolean isComplete(long ticket);

  /** Lends the calling thread, which would only wait, to the operations up to a ticket. */
  default void advance(long ticket) {}

  /** Returns collectives on this stream, not yet connected. They own the peers' sockets. */
  Collectives collectives(Peers peers);

  /** Releases everything. The stream must be idle, or dead. */
  void close();
}
