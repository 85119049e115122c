package dev.lockstep;

/**
 * Work that {@link Communicator#capture} has recorded, to launch many times. On a GPU it is a CUDA
 * graph, whose launch costs about as much as one kernel's. The CPU backend makes the calls again.
 *
 * <p>It belongs to its task, which closes it at the latest. Any thread may launch it.
 */
@Experimental
public interface Graph extends AutoCloseable {
  /**
   * Queues all of the work, in its order, on what the buffers then hold. If it has collectives,
   * their other ranks must launch the graphs that they captured with this one.
   *
   * @throws IllegalStateException if it is closed, or its memory is mapped or back with its lender
   */
  Work launch();

  /** Releases it, without waiting for its launches. A second call does nothing. */
  @Override
  void close();
}
