package dev.lockstep.internal.spi;

import java.util.List;

/**
 * A stream. Operations run in the order of the calls, and each takes a sequence number; sequence
 * numbers count up from 1. The rules of {@link DeviceDriver} hold here too.
 */
public interface BackendStream {
  /** A copy between any two places in device or staging memory. */
  record Copy(long to, long from, long bytes) {}

  /** Returns the handle that other libraries know it by. */
  long address();

  void copy(long to, long from, long bytes);

  /** Makes copies within the device, in any order, as one operation. */
  void copyAll(List<Copy> copies);

  void zero(long address, long bytes);

  /** Takes a sequence number for what others have queued here. */
  void mark();

  /**
   * Holds back later operations until a sequence number of another of this device's streams is
   * complete.
   */
  void waitFor(BackendStream other, long sequence);

  /** Returns the sequence number of the latest operation, or 0. */
  long lastSequence();

  /** Returns whether the operation has left the stream, which an aborted one does too. */
  boolean isComplete(long sequence);

  /** Lends the calling thread, which would only wait, to the operations up to a sequence number. */
  default void advance(long sequence) {}

  /** Lets go of it. Pending operations still run for a stream that waits for them. */
  void close();
}
