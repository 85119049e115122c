package dev.lockstep;

import java.nio.Buffer;

/**
 * The sink to which a loader writes one partition's data, for its rank's device. Only the loader's
 * own thread may call it.
 */
public interface BlockSink {
  /**
   * Adds a block: buffers that stay together, such as some rows' features and their labels. Blocks
   * of about a mebibyte load fastest.
   *
   * <p>Each buffer is copied from its position to its limit, and may be changed as soon as this
   * returns. A {@code ByteBuffer}, {@code IntBuffer}, {@code LongBuffer}, {@code FloatBuffer} or
   * {@code DoubleBuffer} becomes a view of that type.
   *
   * @throws OutOfDeviceMemoryException if it fits neither the device nor the host
   */
  void add(Buffer... buffers);

  /**
   * Starts to compile a kernel on another thread, so that {@link Device#compile} with the same
   * arguments need not wait in a later run. Any error comes only from that call. On the CPU backend
   * this does nothing.
   */
  @Experimental
  default void precompile(String source, String name, String... options) {}

  /**
   * Starts to load cuBLAS on another thread, so that a later run's first matrix product need not
   * wait for it. On the CPU backend this does nothing.
   */
  @Experimental
  default void preloadBlas() {}
}
