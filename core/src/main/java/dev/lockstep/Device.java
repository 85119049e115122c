package dev.lockstep;

/**
 * The memory that a rank's collectives work on. Any thread may call it.
 *
 * <p>Buffers come from a pool, so allocating one in a loop is cheap. Every method that returns one
 * throws {@link OutOfDeviceMemoryException} if it does not fit. An upload has read its array by the
 * time it returns.
 */
public interface Device {
  /** Returns the backend's name: {@code nccl} or {@code cpu}. */
  String backend();

  /** Returns a description for people, such as {@code GPU 0 (NVIDIA H100 80GB HBM3)}. */
  String name();

  /** Returns the total size of this task's open buffers. */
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
}
