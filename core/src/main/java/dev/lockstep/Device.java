package dev.lockstep;

import java.util.Optional;

/**
 * The memory that a task's collectives and arithmetic work on. Any thread may call it.
 *
 * <p>Buffers come from a pool, so allocating one in a loop is cheap. Every method that returns one
 * throws {@link OutOfDeviceMemoryException} if it does not fit. An upload has read its array by the
 * time it returns.
 */
public interface Device {
  /** Returns the backend's name: {@code nccl}, {@code rccl} or {@code cpu}. */
  String backend();

  /** Returns a description for people, such as {@code GPU 0 (NVIDIA H100 80GB HBM3)}. */
  String name();

  /** Returns the total size of this task's open buffers, and of the kept ones. */
  long allocatedBytes();

  /** Returns a buffer of {@code count} zeros. */
  DeviceBuffer allocate(ElementType type, long count);

  /** Returns a {@link ElementType#FLOAT64} buffer with a copy of the values. */
  DeviceBuffer upload(double[] values);

  /** Returns a {@link ElementType#FLOAT32} buffer with a copy of the values. */
  DeviceBuffer upload(float[] values);

  /** Returns an {@link ElementType#INT64} buffer with a copy of the values. */
  DeviceBuffer upload(long[] values);

  /** Returns an {@link ElementType#INT32} buffer with a copy of the values. */
  DeviceBuffer upload(int[] values);

  /** Returns an {@link ElementType#INT8} buffer with a copy of the values. */
  DeviceBuffer upload(byte[] values);

  /**
   * Returns a dense matrix of zeros, which is freed when the task ends. For one that can be freed
   * sooner, {@link #allocate} a buffer and take its {@link DeviceView#asMatrix}.
   */
  @Experimental
  default Matrix matrix(ElementType type, int rows, int columns) {
    throw new UnsupportedOperationException(getClass().getName() + " lacks matrix().");
  }

  /**
   * Wraps memory that another library owns, in any CUDA context of this GPU. Closing the result
   * waits until Lockstep has finished with the memory, and frees nothing. On the CPU backend the
   * address is one of off-heap memory, and cannot be checked.
   *
   * @throws IllegalArgumentException if it is host memory, on another GPU, or too short
   */
  DeviceBuffer borrow(long address, ElementType type, long count);

  /** Returns a new stream. */
  DeviceStream newStream();

  /**
   * Wraps another library's {@code cudaStream_t}, in any CUDA context of this GPU. Close the result
   * before the stream or its context is destroyed.
   */
  DeviceStream borrowStream(long address);

  /**
   * Keeps a buffer on this device for later jobs, in place of any other of that name. The device
   * then owns it, so closing it does nothing. A task that fails drops the buffers that it kept or
   * fetched, since their contents are in doubt.
   */
  void keep(String name, DeviceBuffer buffer);

  /** Returns a kept buffer. An executor that is new has none. */
  Optional<DeviceView> kept(String name);

  /** Frees a kept buffer, and returns whether there was one. */
  boolean drop(String name);

  /**
   * Returns the threads of a warp: 32 on NVIDIA's GPUs, 64 or 32 on AMD's, and 1 on the CPU
   * backend.
   */
  @Experimental
  default int warpSize() {
    throw new UnsupportedOperationException(getClass().getName() + " lacks warpSize().");
  }

  /**
   * Compiles a CUDA C++ kernel with NVRTC or hipRTC, or finds it from an earlier job. Loading a new
   * one waits for the calls made so far. The macro {@code LOCKSTEP_WARP_SIZE} is {@link #warpSize},
   * and {@code LOCKSTEP_WARP_MASK} has a bit for each of those lanes, for functions such as {@code
   * __shfl_sync}.
   *
   * @param name of a {@code __global__} function, with template arguments if it has any
   * @param options for the compiler, such as {@code -DWIDTH=4}
   * @throws IllegalArgumentException with the compiler's log
   * @throws UnsupportedOperationException on the CPU backend
   */
  Kernel compile(String source, String name, String... options);
}
