package dev.lockstep.internal.gpu.api;

import dev.lockstep.internal.spi.DeviceFunction.Shape;

/**
 * The calls that Lockstep makes to the CUDA driver, one method for each. A vendor's binding
 * implements them, and so does the tests' fake. Each returns its {@code CUresult}; handles are
 * longs, and results go to {@code out[0]}.
 */
public interface CudaApi {
  int SUCCESS = 0;
  int INVALID_VALUE = 1;
  int OUT_OF_MEMORY = 2;
  int NOT_READY = 600;
  int NOT_SUPPORTED = 801;

  // Values of CUdevice_attribute.
  int WARP_SIZE = 10;
  int CAPABILITY_MAJOR = 75;
  int CAPABILITY_MINOR = 76;
  int HAS_MEMORY_POOLS = 115;
  int SAME_ADDRESS_IF_REGISTERED = 91;
  int MAX_SHARED_BYTES = 97;

  // Values of CUfunction_attribute.
  int KERNEL_MAX_THREADS = 0;
  int KERNEL_STATIC_SHARED_BYTES = 1;
  int KERNEL_MAX_DYNAMIC_SHARED_BYTES = 8;

  /** A value of CUmemorytype. */
  int DEVICE_MEMORY = 2;

  /** Returns the code's name and description. */
  String describe(int result);

  /**
   * Returns the library's own name for what has just failed on this thread, in one of these calls.
   */
  default String nameOf(String call) {
    return call;
  }

  int cuDriverGetVersion(long[] out);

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

  int cuMemHostRegister(long address, long bytes);

  int cuMemHostUnregister(long address);

  int cuIpcOpenMemHandle(long[] out, byte[] handle);

  int cuIpcCloseMemHandle(long address);

  /** Asks the system for huge pages, which are far faster to pin. It may not give them. */
  void adviseHugePages(long address, long bytes);

  int cuMemcpyAsync(long to, long from, long bytes, long stream);

  int cuMemsetD8Async(long address, byte value, long bytes, long stream);

  /** Makes a stream that does not synchronise with the default one. */
  int cuStreamCreate(long[] out);

  int cuStreamQuery(long stream);

  int cuStreamSynchronize(long stream);

  int cuStreamDestroy(long stream);

  /** Makes an event without timing. */
  int cuEventCreate(long[] out);

  /** Calls {@code cuEventCreate} for an event with timing. */
  int cuTimingEventCreate(long[] out);

  /** Writes nanoseconds, or returns {@link #NOT_READY}. */
  int cuEventElapsedTime(long[] out, long start, long end);

  int cuEventRecord(long event, long stream);

  int cuEventQuery(long event);

  int cuEventDestroy(long event);

  int cuStreamWaitEvent(long stream, long event);

  int cuStreamGetCtx(long[] out, long stream);

  /** Writes 0 if there is none. */
  int cuCtxGetCurrent(long[] out);

  int cuCtxGetDevice(long[] out);

  int cuDeviceGetAttribute(long[] out, int attribute, int device);

  /**
   * Writes the memory type, the device's ordinal, and the start and size of the allocation. The
   * type is 0 for memory that CUDA does not know.
   */
  int cuPointerGetAttributes(long[] out, long address);

  int cuMemcpyBatchAsync(long[] to, long[] from, long[] bytes, long stream);

  int cuLibraryLoadData(long[] out, byte[] image);

  int cuLibraryGetKernel(long[] out, long library, String name);

  /** Loads the kernel into the current context. */
  int cuKernelGetFunction(long kernel);

  /** Writes the parameter's size, or returns {@link #INVALID_VALUE} past the last one. */
  int cuKernelGetParamInfo(long[] out, long kernel, int index);

  int cuKernelGetAttribute(long[] out, int attribute, long kernel, int device);

  int cuKernelSetAttribute(int attribute, int value, long kernel, int device);

  int cuLaunchKernel(long kernel, Shape shape, long stream, long[] arguments);

  int cuLibraryUnload(long library);

  /** Begins in the relaxed mode, which forbids no call on this thread or any other. */
  int cuStreamBeginCapture(long stream);

  /** Ends the capture even if it fails. */
  int cuStreamEndCapture(long[] out, long stream);

  int cuGraphInstantiate(long[] out, long graph);

  int cuGraphLaunch(long executable, long stream);

  int cuGraphExecDestroy(long executable);

  int cuGraphDestroy(long graph);
}
