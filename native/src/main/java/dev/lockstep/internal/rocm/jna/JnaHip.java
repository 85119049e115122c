package dev.lockstep.internal.rocm.jna;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.spi.DeviceFunction.Extent;
import dev.lockstep.internal.spi.DeviceFunction.Shape;
import dev.lockstep.internal.util.OffHeap;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/**
 * {@link CudaApi} over HIP's runtime, whose result codes are CUDA's.
 *
 * <p>HIP has a current device in place of contexts, and its own {@code hipCtxPopCurrent} does not
 * restore that. So a context here is a device's number plus 1, and this class keeps each thread's
 * stack.
 */
public final class JnaHip implements CudaApi {
  private static final int MADV_HUGEPAGE = 14;

  private static final Map<Integer, Integer> DEVICE_ATTRIBUTES =
      Map.of(
          WARP_SIZE, Hip.hipDeviceAttributeWarpSize,
          HAS_MEMORY_POOLS, Hip.hipDeviceAttributeMemoryPoolsSupported,
          SAME_ADDRESS_IF_REGISTERED, Hip.hipDeviceAttributeCanUseHostPointerForRegisteredMem,
          MAX_SHARED_BYTES, Hip.hipDeviceAttributeMaxSharedMemoryPerBlock);

  private static final Map<Integer, Integer> KERNEL_ATTRIBUTES =
      Map.of(
          KERNEL_MAX_THREADS, Hip.HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
          KERNEL_STATIC_SHARED_BYTES, Hip.HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);

  /** For each push, the device that was current before it. */
  private static final ThreadLocal<Deque<Integer>> PUSHED =
      ThreadLocal.withInitial(ArrayDeque::new);

  private static final ThreadLocal<String> FAILED = ThreadLocal.withInitial(() -> "HIP");

  private final Hip hip;

  /** By module, its code, which HIP may read for as long as that is loaded. */
  private final Map<Long, Memory> images = new ConcurrentHashMap<>();

  public JnaHip(Hip library) {
    this.hip =
        (Hip)
            Proxy.newProxyInstance(
                Hip.class.getClassLoader(),
                new Class<?>[] {Hip.class},
                (proxy, function, arguments) -> {
                  Object result;
                  try {
                    result = function.invoke(library, arguments);
                  } catch (InvocationTargetException e) {
                    throw e.getTargetException();
                  }
                  if (result instanceof Integer code
                      && code != Hip.hipSuccess
                      && code != Hip.hipErrorNotReady) {
                    FAILED.set(function.getName());
                    // HIP keeps a thread's last error, which hipBLAS would take for its own.
                    int unused = library.hipGetLastError();
                  }
                  return result;
                });
  }

  /** Returns the name that hipRTC takes, such as {@code gfx942:sramecc+:xnack-}. */
  public String architecture(GpuLibraries libraries, int device) {
    Hip.hipDeviceProp_tR0600 properties = new Hip.hipDeviceProp_tR0600();
    libraries.checkCuda(
        hip.hipGetDevicePropertiesR0600(properties, device), "hipGetDeviceProperties");
    return Native.toString(properties.gcnArchName);
  }

  public String busId(GpuLibraries libraries, int device) {
    byte[] id = new byte[32];
    libraries.checkCuda(hip.hipDeviceGetPCIBusId(id, id.length, device), "hipDeviceGetPCIBusId");
    return Native.toString(id);
  }

  @Override
  public String describe(int result) {
    return hip.hipGetErrorName(result) + ", " + hip.hipGetErrorString(result);
  }

  @Override
  public String nameOf(String call) {
    return FAILED.get();
  }

  @Override
  public int cuDriverGetVersion(long[] out) {
    return NativeCalls.widen(out, hip::hipDriverGetVersion);
  }

  @Override
  public int cuDeviceGetCount(long[] out) {
    return NativeCalls.widen(out, hip::hipGetDeviceCount);
  }

  @Override
  public int cuDeviceGet(long[] out, int ordinal) {
    out[0] = ordinal;
    return SUCCESS;
  }

  @Override
  public int cuDeviceGetUuid(long[] out, int device) {
    byte[] uuid = new byte[2 * Long.BYTES];
    int result = hip.hipDeviceGetUuid(uuid, device);
    ByteBuffer.wrap(uuid).asLongBuffer().get(out, 0, 2);
    return result;
  }

  @Override
  public int cuDeviceGetAttribute(long[] out, int attribute, int device) {
    int own = Objects.requireNonNull(DEVICE_ATTRIBUTES.get(attribute));
    return NativeCalls.widen(out, value -> hip.hipDeviceGetAttribute(value, own, device));
  }

  @Override
  public int cuDevicePrimaryCtxRetain(long[] out, int device) {
    out[0] = device + 1L;
    return SUCCESS;
  }

  @Override
  public int cuDevicePrimaryCtxRelease(int device) {
    return SUCCESS;
  }

  @Override
  public int cuCtxPushCurrent(long context) {
    int[] before = new int[1];
    int result = hip.hipGetDevice(before);
    if (result == SUCCESS) {
      result = hip.hipSetDevice((int) context - 1);
    }
    if (result == SUCCESS) {
      PUSHED.get().push(before[0]);
    }
    return result;
  }

  @Override
  public int cuCtxPopCurrent() {
    return hip.hipSetDevice(PUSHED.get().pop());
  }

  /**
   * A thread's device may never have been chosen, so the default stream is taken for the rank's.
   */
  @Override
  public int cuCtxGetCurrent(long[] out) {
    out[0] = 0;
    return SUCCESS;
  }

  @Override
  public int cuCtxGetDevice(long[] out) {
    return NativeCalls.widen(out, hip::hipGetDevice);
  }

  @Override
  public int cuStreamGetCtx(long[] out, long stream) {
    // HIP 6 would read the handle 1, of the legacy stream, as an address.
    int result =
        NativeCalls.widen(out, device -> hip.hipStreamGetDevice(stream == 1 ? 0 : stream, device));
    out[0]++;
    return result;
  }

  @Override
  public int cuMemGetInfo(long[] out) {
    long[] total = new long[1];
    int result = hip.hipMemGetInfo(out, total);
    out[1] = total[0];
    return result;
  }

  @Override
  public int cuMemPoolCreate(long[] out, int device) {
    Hip.hipMemPoolProps properties = new Hip.hipMemPoolProps();
    properties.allocType = Hip.hipMemAllocationTypePinned;
    properties.location.type = Hip.hipMemLocationTypeDevice;
    properties.location.id = device;
    return hip.hipMemPoolCreate(out, properties);
  }

  /** HIP's attribute for a range's size has only 32 bits, so another call gives the range. */
  @Override
  public int cuPointerGetAttributes(long[] out, long address) {
    int[] type = new int[1];
    int result = hip.hipPointerGetAttribute(type, Hip.HIP_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
    if (result != SUCCESS || type[0] != Hip.hipMemoryTypeDevice) {
      return result == Hip.hipErrorInvalidValue ? SUCCESS : result;
    }
    int[] ordinal = new int[1];
    long[] start = new long[1];
    long[] bytes = new long[1];
    result = hip.hipPointerGetAttribute(ordinal, Hip.HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address);
    result = result == SUCCESS ? hip.hipMemGetAddressRange(start, bytes, address) : result;
    System.arraycopy(new long[] {DEVICE_MEMORY, ordinal[0], start[0], bytes[0]}, 0, out, 0, 4);
    return result;
  }

  /** Only Python's arrays on a GPU need this, and Python refuses those on this backend. */
  @Override
  public int cuIpcOpenMemHandle(long[] out, byte[] handle) {
    return lacks("hipIpcOpenMemHandle");
  }

  @Override
  public int cuIpcCloseMemHandle(long address) {
    return lacks("hipIpcCloseMemHandle");
  }

  @Override
  public void adviseHugePages(long address, long bytes) {
    NativeLibrary.getInstance(Platform.C_LIBRARY_NAME)
        .getFunction("madvise")
        .invokeVoid(new Object[] {address, bytes, MADV_HUGEPAGE});
  }

  @Override
  public int cuMemcpyBatchAsync(long[] to, long[] from, long[] bytes, long stream) {
    int result = SUCCESS;
    for (int i = 0; i < to.length && result == SUCCESS; i++) {
      result = cuMemcpyAsync(to[i], from[i], bytes[i], stream);
    }
    return result;
  }

  @Override
  public int cuEventElapsedTime(long[] out, long start, long end) {
    float[] millis = new float[1];
    int result = hip.hipEventElapsedTime(millis, start, end);
    out[0] = Math.round(millis[0] * 1e6);
    return result;
  }

  @Override
  public int cuLibraryLoadData(long[] out, byte[] image) {
    Memory code = NativeCalls.copy(image);
    int result = hip.hipModuleLoadData(out, Pointer.nativeValue(code));
    if (result == SUCCESS) {
      images.put(out[0], code);
    } else {
      code.close();
    }
    return result;
  }

  @Override
  @SuppressWarnings("try") // The code is freed after the call.
  public int cuLibraryUnload(long library) {
    try (Memory code = images.remove(library)) {
      return hip.hipModuleUnload(library);
    }
  }

  /** HIP has loaded it with its module. */
  @Override
  public int cuKernelGetFunction(long kernel) {
    return SUCCESS;
  }

  /** {@link JnaHipRtc} reports the parameters instead. */
  @Override
  public int cuKernelGetParamInfo(long[] out, long kernel, int index) {
    return lacks("hipKernelGetParamInfo");
  }

  @Override
  public int cuKernelGetAttribute(long[] out, int attribute, long kernel, int device) {
    int own = Objects.requireNonNull(KERNEL_ATTRIBUTES.get(attribute));
    return NativeCalls.widen(out, value -> hip.hipFuncGetAttribute(value, own, kernel));
  }

  /** A kernel may use all shared memory without asking. */
  @Override
  public int cuKernelSetAttribute(int attribute, int value, long kernel, int device) {
    return SUCCESS;
  }

  @Override
  public int cuLaunchKernel(long kernel, Shape shape, long stream, long[] arguments) {
    long bytes = (long) Long.BYTES * arguments.length;
    long table = OffHeap.allocate(2 * bytes + 1);
    try {
      for (int i = 0; i < arguments.length; i++) {
        long pointer = table + (long) Long.BYTES * i;
        OffHeap.putLong(pointer, pointer + bytes);
        OffHeap.putLong(pointer + bytes, arguments[i]);
      }
      Extent grid = shape.grid();
      Extent block = shape.block();
      return hip.hipModuleLaunchKernel(
          kernel,
          grid.x(),
          grid.y(),
          grid.z(),
          block.x(),
          block.y(),
          block.z(),
          shape.sharedBytes(),
          stream,
          table,
          0);
    } finally {
      OffHeap.free(table);
    }
  }

  @Override
  public int cuInit() {
    return hip.hipInit(0);
  }

  @Override
  public int cuMemPoolSetAttribute(long pool, long keepBytes) {
    return hip.hipMemPoolSetAttribute(
        pool, Hip.hipMemPoolAttrReleaseThreshold, new long[] {keepBytes});
  }

  @Override
  public int cuMemPoolGetAttribute(long[] out, long pool) {
    return hip.hipMemPoolGetAttribute(pool, Hip.hipMemPoolAttrReservedMemCurrent, out);
  }

  @Override
  public int cuMemPoolTrimTo(long pool, long keepBytes) {
    return hip.hipMemPoolTrimTo(pool, keepBytes);
  }

  @Override
  public int cuMemPoolDestroy(long pool) {
    return hip.hipMemPoolDestroy(pool);
  }

  @Override
  public int cuMemAllocFromPoolAsync(long[] out, long bytes, long pool, long stream) {
    return hip.hipMallocFromPoolAsync(out, bytes, pool, stream);
  }

  @Override
  public int cuMemFreeAsync(long address, long stream) {
    return hip.hipFreeAsync(address, stream);
  }

  @Override
  public int cuMemHostAlloc(long[] out, long bytes) {
    return hip.hipHostMalloc(out, bytes, 0);
  }

  @Override
  public int cuMemFreeHost(long address) {
    return hip.hipHostFree(address);
  }

  @Override
  public int cuMemHostRegister(long address, long bytes) {
    return hip.hipHostRegister(address, bytes, 0);
  }

  @Override
  public int cuMemHostUnregister(long address) {
    return hip.hipHostUnregister(address);
  }

  @Override
  public int cuMemcpyAsync(long to, long from, long bytes, long stream) {
    return hip.hipMemcpyAsync(to, from, bytes, Hip.hipMemcpyDefault, stream);
  }

  @Override
  public int cuMemsetD8Async(long address, byte value, long bytes, long stream) {
    return hip.hipMemsetAsync(address, value, bytes, stream);
  }

  @Override
  public int cuStreamCreate(long[] out) {
    return hip.hipStreamCreateWithFlags(out, Hip.hipStreamNonBlocking);
  }

  @Override
  public int cuStreamQuery(long stream) {
    return hip.hipStreamQuery(stream);
  }

  @Override
  public int cuStreamSynchronize(long stream) {
    return hip.hipStreamSynchronize(stream);
  }

  @Override
  public int cuStreamDestroy(long stream) {
    return hip.hipStreamDestroy(stream);
  }

  @Override
  public int cuStreamWaitEvent(long stream, long event) {
    return hip.hipStreamWaitEvent(stream, event, 0);
  }

  @Override
  public int cuEventCreate(long[] out) {
    return hip.hipEventCreateWithFlags(out, Hip.hipEventDisableTiming);
  }

  @Override
  public int cuTimingEventCreate(long[] out) {
    return hip.hipEventCreateWithFlags(out, 0);
  }

  @Override
  public int cuEventRecord(long event, long stream) {
    return hip.hipEventRecord(event, stream);
  }

  @Override
  public int cuEventQuery(long event) {
    return hip.hipEventQuery(event);
  }

  @Override
  public int cuEventDestroy(long event) {
    return hip.hipEventDestroy(event);
  }

  @Override
  public int cuLibraryGetKernel(long[] out, long library, String name) {
    return hip.hipModuleGetFunction(out, library, name);
  }

  @Override
  public int cuStreamBeginCapture(long stream) {
    return hip.hipStreamBeginCapture(stream, Hip.hipStreamCaptureModeRelaxed);
  }

  @Override
  public int cuStreamEndCapture(long[] out, long stream) {
    return hip.hipStreamEndCapture(stream, out);
  }

  @Override
  public int cuGraphInstantiate(long[] out, long graph) {
    return hip.hipGraphInstantiateWithFlags(out, graph, 0);
  }

  @Override
  public int cuGraphLaunch(long executable, long stream) {
    return hip.hipGraphLaunch(executable, stream);
  }

  @Override
  public int cuGraphExecDestroy(long executable) {
    return hip.hipGraphExecDestroy(executable);
  }

  @Override
  public int cuGraphDestroy(long graph) {
    return hip.hipGraphDestroy(graph);
  }

  @Override
  public int cuDeviceGetName(byte[] out, int device) {
    return hip.hipDeviceGetName(out, out.length, device);
  }

  private static int lacks(String function) {
    FAILED.set(function);
    return NOT_SUPPORTED;
  }
}
