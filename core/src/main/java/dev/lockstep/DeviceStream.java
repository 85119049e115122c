package dev.lockstep;

/**
 * A queue of device work that runs beside the collectives. Any thread may call it. One that is
 * still open when its task ends is waited for, and closed.
 *
 * <p>Lockstep orders its own copies, kernels and collectives that touch the same buffer, on
 * whichever stream. For what another library queues, use {@link Communicator#onStream} and {@link
 * Work#orderBefore}.
 */
public interface DeviceStream extends AutoCloseable {
  /** Returns the handle for other libraries: on NCCL, a {@code cudaStream_t}. */
  long address();

  /** Queues a copy between two views of one type and length that do not overlap. */
  Work copy(DeviceView source, DeviceView target);

  /** Returns a {@link Work} for all that is on the stream now, whoever queued it. */
  Work mark();

  /**
   * Closes the stream without waiting. What is on it still runs, and later collectives run after
   * that. A borrowed stream is not destroyed. Closing twice is harmless.
   */
  @Override
  void close();
}
