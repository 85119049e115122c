package dev.lockstep.internal.nccl;

/**
 * The calls that Lockstep makes to the CUDA driver, one for one, so that tests can replace them.
 * Each returns its {@code CUresult}; handles are longs, and results go to {@code out[0]}.
 */
interface CudaApi {
  int SUCCESS = 0;
  int OUT_OF_MEMORY = 2;
  int NOT_READY = 600;

  /** Returns the code's name and description. */
  String describe(int result);

  int cuInit();

  int cuDeviceGetCount(long[] out);

  int cuDeviceGet(long[] out, int ordinal);

  /** Writes the high and the low half. */
  int cuDeviceGetUuid(long[] out, int device);

  /** Writes a C string. */
  int cuDeviceGetName(byte[] out, int device);

  int cuDevicePrimaryCtxRetain(long[] out, int device);

  int cuDevicePrimaryCtxRelease(int device);

  int cuCtxPushCurrent(long context);

  int cuCtxPopCurrent();

  /** Writes the free and the total bytes. */
  int cuMemGetInfo(long[] out);

  int cuMemPoolCreate(long[] out, int device);

  /** Sets the release threshold. */
  int cuMemPoolSetAttribute(long pool, long keepBytes);

  /** Gets the reserved bytes. */
  int cuMemPoolGetAttribute(long[] out, long pool);

  int cuMemPoolTrimTo(long pool, long keepBytes);

  int cuMemPoolDestroy(long pool);

  int cuMemAllocFromPoolAsync(long[] out, long bytes, long pool, long stream);

  int cuMemFreeAsync(long address, long stream);

  int cuMemHostAlloc(long[] out, long bytes);

  int cuMemFreeHost(long address);

  int cuMemcpyAsync(long to, long from, long bytes, long stream);

  int cuMemsetD8Async(long address, byte value, long bytes, long stream);

  /** Makes a stream that does not synchronise with the default one. */
  int cuStreamCreate(long[] out);

  int cuStreamQuery(long stream);

  int cuStreamSynchronize(long stream);

  int cuStreamDestroy(long stream);

  /** Makes an event without timing. */
  int cuEventCreate(long[] out);

  int cuEventRecord(long event, long stream);

  int cuEventQuery(long event);

  int cuEventDestroy(long event);
}
