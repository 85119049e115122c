package dev.lockstep.internal.rocm.jna;

import com.sun.jna.Library;
import com.sun.jna.Structure;

/**
 * The functions of {@code hip_runtime_api.h} that Lockstep calls, with their constants and structs.
 */
public interface Hip extends Library {
  int hipSuccess = 0;
  int hipErrorInvalidValue = 1;
  int hipErrorOutOfMemory = 2;
  int hipErrorNoDevice = 100;
  int hipErrorNotReady = 600;
  int hipDeviceAttributeCanUseHostPointerForRegisteredMem = 4;
  int hipDeviceAttributeMaxSharedMemoryPerBlock = 74;
  int hipDeviceAttributeWarpSize = 87;
  int hipDeviceAttributeMemoryPoolsSupported = 88;
  int hipMemAllocationTypePinned = 1;
  int hipMemLocationTypeDevice = 1;
  int hipMemPoolAttrReleaseThreshold = 4;
  int hipMemPoolAttrReservedMemCurrent = 5;
  int hipMemcpyDefault = 4;
  int hipMemoryTypeDevice = 2;
  int hipStreamNonBlocking = 1;
  int hipStreamCaptureModeRelaxed = 2;
  int hipEventDisableTiming = 2;
  int HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0;
  int HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1;
  int HIP_POINTER_ATTRIBUTE_MEMORY_TYPE = 2;
  int HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9;

  /** Its fields whose names start with {@code unused} stand for several of HIP's. */
  @Structure.FieldOrder({"unusedBefore", "gcnArchName", "unusedAfter"})
  final class hipDeviceProp_tR0600 extends Structure {
    public long[] unusedBefore = new long[145];
    public byte[] gcnArchName = new byte[256];
    public long[] unusedAfter = new long[7];
  }

  /** Where a pool's memory is. */
  @Structure.FieldOrder({"type", "id"})
  final class hipMemLocation extends Structure {
    public int type;
    public int id;
  }

  /** The rest must be zeros. */
  @Structure.FieldOrder({"allocType", "handleTypes", "location", "unused"})
  final class hipMemPoolProps extends Structure {
    public int allocType;
    public int handleTypes;
    public hipMemLocation location = new hipMemLocation();
    public long[] unused = new long[9];
  }

  String hipGetErrorName(int error);

  String hipGetErrorString(int error);

  int hipGetLastError();

  int hipDriverGetVersion(int[] version);

  int hipInit(int flags);

  int hipGetDeviceCount(int[] count);

  int hipGetDevice(int[] device);

  int hipSetDevice(int device);

  int hipDeviceGetUuid(byte[] uuid, int device);

  int hipDeviceGetName(byte[] name, int length, int device);

  int hipDeviceGetPCIBusId(byte[] id, int length, int device);

  int hipDeviceGetAttribute(int[] value, int attribute, int device);

  int hipGetDevicePropertiesR0600(hipDeviceProp_tR0600 properties, int device);

  int hipMemGetInfo(long[] free, long[] total);

  int hipMemPoolCreate(long[] pool, hipMemPoolProps properties);

  int hipMemPoolSetAttribute(long pool, int attribute, long[] value);

  int hipMemPoolGetAttribute(long pool, int attribute, long[] value);

  int hipMemPoolTrimTo(long pool, long keepBytes);

  int hipMemPoolDestroy(long pool);

  int hipMallocFromPoolAsync(long[] address, long bytes, long pool, long stream);

  int hipFreeAsync(long address, long stream);

  int hipHostMalloc(long[] address, long bytes, int flags);

  int hipHostFree(long address);

  int hipHostRegister(long address, long bytes, int flags);

  int hipHostUnregister(long address);

  int hipPointerGetAttribute(int[] value, int attribute, long address);

  int hipMemGetAddressRange(long[] start, long[] bytes, long address);

  int hipMemcpyAsync(long to, long from, long bytes, int kind, long stream);

  int hipMemsetAsync(long address, int value, long bytes, long stream);

  int hipStreamCreateWithFlags(long[] stream, int flags);

  int hipStreamQuery(long stream);

  int hipStreamSynchronize(long stream);

  int hipStreamDestroy(long stream);

  int hipStreamWaitEvent(long stream, long event, int flags);

  int hipStreamGetDevice(long stream, int[] device);

  int hipEventCreateWithFlags(long[] event, int flags);

  int hipEventElapsedTime(float[] millis, long start, long end);

  int hipEventRecord(long event, long stream);

  int hipEventQuery(long event);

  int hipEventDestroy(long event);

  int hipModuleLoadData(long[] module, long image);

  int hipModuleGetFunction(long[] function, long module, String name);

  int hipFuncGetAttribute(int[] value, int attribute, long function);

  int hipModuleLaunchKernel(
      long function,
      int gridX,
      int gridY,
      int gridZ,
      int blockX,
      int blockY,
      int blockZ,
      int sharedBytes,
      long stream,
      long arguments,
      long extra);

  int hipModuleUnload(long module);

  int hipStreamBeginCapture(long stream, int mode);

  int hipStreamEndCapture(long stream, long[] graph);

  int hipGraphInstantiateWithFlags(long[] executable, long graph, long flags);

  int hipGraphLaunch(long executable, long stream);

  int hipGraphExecDestroy(long executable);

  int hipGraphDestroy(long graph);
}
