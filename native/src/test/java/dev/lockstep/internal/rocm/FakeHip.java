package dev.lockstep.internal.rocm;

import dev.lockstep.internal.cuda.FakeCuda;
import dev.lockstep.internal.rocm.jna.Hip;
import dev.lockstep.internal.spi.DeviceFunction.Extent;
import dev.lockstep.internal.spi.DeviceFunction.Shape;
import dev.lockstep.internal.util.OffHeap;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.function.ToIntFunction;

/**
 * A fake HIP, on the fake CUDA's memory and streams. A thread's device is its one context there.
 */
record FakeHip(FakeCuda cuda) implements Hip {
  private static final int GPUS_WITH_UUID = 2;

  private static final Map<Integer, Integer> ATTRIBUTES =
      Map.of(
          hipDeviceAttributeWarpSize,
          64,
          hipDeviceAttributeMemoryPoolsSupported,
          1,
          hipDeviceAttributeCanUseHostPointerForRegisteredMem,
          0,
          hipDeviceAttributeMaxSharedMemoryPerBlock,
          1000);

  @Override
  public String hipGetErrorName(int error) {
    return "hipErrorFake";
  }

  @Override
  public String hipGetErrorString(int error) {
    return "HIP's own words";
  }

  @Override
  public int hipGetLastError() {
    return hipSuccess;
  }

  @Override
  public int hipDriverGetVersion(int[] version) {
    version[0] = 70_051_831;
    return hipSuccess;
  }

  @Override
  public int hipInit(int flags) {
    return cuda.cuInit();
  }

  @Override
  public int hipGetDeviceCount(int[] count) {
    return narrow(count, cuda::cuDeviceGetCount);
  }

  @Override
  public int hipGetDevice(int[] device) {
    device[0] = Math.max(0, cuda.current());
    return hipSuccess;
  }

  @Override
  public int hipSetDevice(int device) {
    if (cuda.current() >= 0) {
      cuda.cuCtxPopCurrent();
    }
    return cuda.cuCtxPushCurrent(device + 1L);
  }

  @Override
  public int hipDeviceGetUuid(byte[] uuid, int device) {
    return write(uuid, device < GPUS_WITH_UUID ? "00000000000000a" + device : "XX");
  }

  @Override
  public int hipDeviceGetName(byte[] name, int length, int device) {
    return cuda.cuDeviceGetName(name, device);
  }

  @Override
  public int hipDeviceGetPCIBusId(byte[] id, int length, int device) {
    return write(id, "0000:0" + device + ":00.0");
  }

  @Override
  public int hipDeviceGetAttribute(int[] value, int attribute, int device) {
    value[0] = ATTRIBUTES.get(attribute);
    return hipSuccess;
  }

  @Override
  public int hipGetDevicePropertiesR0600(hipDeviceProp_tR0600 properties, int device) {
    return write(properties.gcnArchName, "gfx942:sramecc+:xnack-");
  }

  @Override
  public int hipMemGetInfo(long[] free, long[] total) {
    long[] both = new long[2];
    int result = cuda.cuMemGetInfo(both);
    free[0] = both[0];
    total[0] = both[1];
    return result;
  }

  @Override
  public int hipMemPoolCreate(long[] pool, hipMemPoolProps properties) {
    return properties.location.id == cuda.current()
        ? cuda.cuMemPoolCreate(pool, properties.location.id)
        : hipErrorInvalidValue;
  }

  @Override
  public int hipMemPoolSetAttribute(long pool, int attribute, long[] value) {
    return cuda.cuMemPoolSetAttribute(pool, value[0]);
  }

  @Override
  public int hipMemPoolGetAttribute(long pool, int attribute, long[] value) {
    return cuda.cuMemPoolGetAttribute(value, pool);
  }

  @Override
  public int hipMemPoolTrimTo(long pool, long keepBytes) {
    return cuda.cuMemPoolTrimTo(pool, keepBytes);
  }

  @Override
  public int hipMemPoolDestroy(long pool) {
    return cuda.cuMemPoolDestroy(pool);
  }

  @Override
  public int hipMallocFromPoolAsync(long[] address, long bytes, long pool, long stream) {
    return cuda.cuMemAllocFromPoolAsync(address, bytes, pool, stream);
  }

  @Override
  public int hipFreeAsync(long address, long stream) {
    return cuda.cuMemFreeAsync(address, stream);
  }

  @Override
  public int hipHostMalloc(long[] address, long bytes, int flags) {
    return cuda.cuMemHostAlloc(address, bytes);
  }

  @Override
  public int hipHostFree(long address) {
    return cuda.cuMemFreeHost(address);
  }

  @Override
  public int hipHostRegister(long address, long bytes, int flags) {
    return cuda.cuMemHostRegister(address, bytes);
  }

  @Override
  public int hipHostUnregister(long address) {
    return cuda.cuMemHostUnregister(address);
  }

  @Override
  public int hipPointerGetAttribute(int[] value, int attribute, long address) {
    long[] found = attributesOf(address);
    value[0] = (int) found[attribute == HIP_POINTER_ATTRIBUTE_MEMORY_TYPE ? 0 : 1];
    return found[0] == 0 ? hipErrorInvalidValue : hipSuccess;
  }

  @Override
  public int hipMemGetAddressRange(long[] start, long[] bytes, long address) {
    start[0] = attributesOf(address)[2];
    bytes[0] = attributesOf(address)[3];
    return hipSuccess;
  }

  @Override
  public int hipMemcpyAsync(long to, long from, long bytes, int kind, long stream) {
    return cuda.cuMemcpyAsync(to, from, bytes, stream);
  }

  @Override
  public int hipMemsetAsync(long address, int value, long bytes, long stream) {
    return cuda.cuMemsetD8Async(address, (byte) value, bytes, stream);
  }

  @Override
  public int hipStreamCreateWithFlags(long[] stream, int flags) {
    return cuda.cuStreamCreate(stream);
  }

  @Override
  public int hipStreamQuery(long stream) {
    return cuda.cuStreamQuery(stream);
  }

  @Override
  public int hipStreamSynchronize(long stream) {
    return cuda.cuStreamSynchronize(stream);
  }

  @Override
  public int hipStreamDestroy(long stream) {
    return cuda.cuStreamDestroy(stream);
  }

  @Override
  public int hipStreamWaitEvent(long stream, long event, int flags) {
    return cuda.cuStreamWaitEvent(stream, event);
  }

  @Override
  public int hipStreamGetDevice(long stream, int[] device) {
    int result = narrow(device, out -> cuda.cuStreamGetCtx(out, stream));
    device[0]--;
    return result;
  }

  @Override
  public int hipEventCreateWithFlags(long[] event, int flags) {
    return flags == hipEventDisableTiming
        ? cuda.cuEventCreate(event)
        : cuda.cuTimingEventCreate(event);
  }

  @Override
  public int hipEventElapsedTime(float[] millis, long start, long end) {
    long[] nanos = new long[1];
    int result = cuda.cuEventElapsedTime(nanos, start, end);
    millis[0] = nanos[0] / 1e6f;
    return result;
  }

  @Override
  public int hipEventRecord(long event, long stream) {
    return cuda.cuEventRecord(event, stream);
  }

  @Override
  public int hipEventQuery(long event) {
    return cuda.cuEventQuery(event);
  }

  @Override
  public int hipEventDestroy(long event) {
    return cuda.cuEventDestroy(event);
  }

  @Override
  public int hipModuleLoadData(long[] module, long image) {
    return cuda.cuLibraryLoadData(module, new byte[0]);
  }

  @Override
  public int hipModuleGetFunction(long[] function, long module, String name) {
    return cuda.cuLibraryGetKernel(function, module, name);
  }

  @Override
  public int hipFuncGetAttribute(int[] value, int attribute, long function) {
    return narrow(value, out -> cuda.cuKernelGetAttribute(out, attribute, function, 0));
  }

  @Override
  public int hipModuleLaunchKernel(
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
      long extra) {
    long[] values = {
      OffHeap.getLong(OffHeap.getLong(arguments)),
      OffHeap.getLong(OffHeap.getLong(arguments + Long.BYTES))
    };
    return cuda.cuLaunchKernel(
        function,
        new Shape(new Extent(gridX, gridY, gridZ), new Extent(blockX, blockY, blockZ), sharedBytes),
        stream,
        values);
  }

  @Override
  public int hipModuleUnload(long module) {
    return cuda.cuLibraryUnload(module);
  }

  @Override
  public int hipStreamBeginCapture(long stream, int mode) {
    return cuda.cuStreamBeginCapture(stream);
  }

  @Override
  public int hipStreamEndCapture(long stream, long[] graph) {
    return cuda.cuStreamEndCapture(graph, stream);
  }

  @Override
  public int hipGraphInstantiateWithFlags(long[] executable, long graph, long flags) {
    return cuda.cuGraphInstantiate(executable, graph);
  }

  @Override
  public int hipGraphLaunch(long executable, long stream) {
    return cuda.cuGraphLaunch(executable, stream);
  }

  @Override
  public int hipGraphExecDestroy(long executable) {
    return cuda.cuGraphExecDestroy(executable);
  }

  @Override
  public int hipGraphDestroy(long graph) {
    return cuda.cuGraphDestroy(graph);
  }

  static int narrow(int[] value, ToIntFunction<long[]> call) {
    long[] out = new long[1];
    int result = call.applyAsInt(out);
    value[0] = (int) out[0];
    return result;
  }

  private static int write(byte[] target, String text) {
    ByteBuffer.wrap(target).put(text.getBytes(StandardCharsets.US_ASCII));
    return hipSuccess;
  }

  private long[] attributesOf(long address) {
    long[] found = new long[4];
    cuda.cuPointerGetAttributes(found, address);
    return found;
  }
}
