package dev.lockstep;

/**
 * A compiled CUDA kernel and the shape of its launches. It is immutable, and ends with its task.
 *
 * <pre>{@code
 * comm.device().compile(source, "scale").threads(data.count()).launch(data, data.count(), 0.5);
 * }</pre>
 */
public interface Kernel {
  /** Returns the kernel with a one-dimensional grid that has at least this many threads in all. */
  Kernel threads(long count);

  /** Returns the kernel with this many blocks. The default is one. */
  Kernel grid(int x, int y, int z);

  /** Returns the kernel with this many threads in a block. The default is 256 by 1 by 1. */
  Kernel block(int x, int y, int z);

  /** Returns the kernel with this much dynamic shared memory for each block. */
  Kernel sharedMemory(int bytes);

  /** Returns the kernel on a stream. By default it runs in line with the collectives. */
  Kernel onStream(DeviceStream stream);

  /**
   * Queues the kernel, after the earlier uses of its buffers.
   *
   * @param arguments a {@link DeviceView} for each pointer, and a boxed primitive of the same type
   *     for each other parameter. Their number and sizes are checked, unless the GPU's driver is
   *     for a CUDA before 12.4.
   */
  Work launch(Object... arguments);
}
