package dev.lockstep.internal.spi;

import java.util.List;

/**
 * A backend's stream, as a {@code cudaStream_t} is. Operations run in the order of the calls, and
 * each gets the next sequence number, from 1. The rules of {@link DeviceDriver} hold here too.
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

  /** Gives a sequence number to all that other libraries have queued here so far. */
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

  /**
   * Lets a thread that waits run the operations up to a sequence number itself. Only the CPU
   * backend does so.
   */
  default void advance(long sequence) {}

  /** Releases the stream. Its pending operations still run if another stream waits for them. */
  void close();
}
