package dev.lockstep.internal.cuda.javacpp;

import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.spi.DeviceFunction.Extent;
import dev.lockstep.internal.spi.DeviceFunction.Shape;
import java.nio.ByteBuffer;
import java.util.function.ToIntFunction;
import org.bytedeco.cuda.cudart.CUctx_st;
import org.bytedeco.cuda.cudart.CUevent_st;
import org.bytedeco.cuda.cudart.CUfunc_st;
import org.bytedeco.cuda.cudart.CUgraphExec_st;
import org.bytedeco.cuda.cudart.CUgraph_st;
import org.bytedeco.cuda.cudart.CUipcMemHandle_v1;
import org.bytedeco.cuda.cudart.CUkern_st;
import org.bytedeco.cuda.cudart.CUlib_st;
import org.bytedeco.cuda.cudart.CUmemPoolHandle_st;
import org.bytedeco.cuda.cudart.CUmemPoolProps_v1;
import org.bytedeco.cuda.cudart.CUstreamCallback;
import org.bytedeco.cuda.cudart.CUstream_st;
import org.bytedeco.cuda.cudart.CUuuid;
import org.bytedeco.cuda.global.cudart;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.IntPointer;
import org.bytedeco.javacpp.LongPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;
import org.bytedeco.javacpp.SizeTPointer;

/** {@link CudaApi} over the JavaCPP presets. Calling it loads the CUDA driver. */
public final class JavaCppCuda implements CudaApi {
  private static final int MADV_HUGEPAGE = 14;

  @Override
  public String describe(int result) {
    BytePointer name = new BytePointer((Pointer) null);
    BytePointer text = new BytePointer((Pointer) null);
    if (cudart.cuGetErrorName(result, name) != SUCCESS
        || cudart.cuGetErrorString(result, text) != SUCCESS) {
      return "unknown CUDA error";
    }
    return name.getString() + ", " + text.getString();
  }

  @Override
  public int cuDriverGetVersion(long[] out) {
    return widen(out, version -> cudart.cuDriverGetVersion(version));
  }

  @Override
  public int cuInit() {
    return cudart.cuInit(0);
  }

  @Override
  public int cuDeviceGetCount(long[] out) {
    return widen(out, count -> cudart.cuDeviceGetCount(count));
  }

  @Override
  public int cuDeviceGet(long[] out, int ordinal) {
    return widen(out, device -> cudart.cuDeviceGet(device, ordinal));
  }

  @Override
  public int cuDeviceGetUuid(long[] out, int device) {
    try (CUuuid uuid = new CUuuid()) {
      int result = Presets.deviceUuid(uuid, device);
      byte[] bytes = new byte[2 * Long.BYTES];
      new BytePointer(new RawPointer(uuid.address())).get(bytes);
      ByteBuffer.wrap(bytes).asLongBuffer().get(out, 0, 2);
      return result;
    }
  }

  @Override
  public int cuDeviceGetName(byte[] out, int device) {
    return cudart.cuDeviceGetName(out, out.length, device);
  }

  @Override
  public int cuDevicePrimaryCtxRetain(long[] out, int device) {
    CUctx_st context = new CUctx_st();
    return handle(cudart.cuDevicePrimaryCtxRetain(context, device), context, out);
  }

  @Override
  public int cuDevicePrimaryCtxRelease(int device) {
    return cudart.cuDevicePrimaryCtxRelease(device);
  }

  @Override
  public int cuCtxPushCurrent(long context) {
    return cudart.cuCtxPushCurrent(new CUctx_st(new RawPointer(context)));
  }

  @Override
  public int cuCtxPopCurrent() {
    return cudart.cuCtxPopCurrent(new CUctx_st());
  }

  @Override
  public int cuMemGetInfo(long[] out) {
    try (SizeTPointer free = new SizeTPointer(1);
        SizeTPointer total = new SizeTPointer(1)) {
      int result = cudart.cuMemGetInfo(free, total);
      out[0] = free.get();
      out[1] = total.get();
      return result;
    }
  }

  @Override
  public int cuMemPoolCreate(long[] out, int device) {
    try (CUmemPoolProps_v1 properties = new CUmemPoolProps_v1()) {
      Pointer.memset(properties, 0, properties.sizeof());
      properties.allocType(cudart.CU_MEM_ALLOCATION_TYPE_PINNED);
      properties.location().type(cudart.CU_MEM_LOCATION_TYPE_DEVICE).id(device);
      CUmemPoolHandle_st pool = new CUmemPoolHandle_st();
      return handle(cudart.cuMemPoolCreate(pool, properties), pool, out);
    }
  }

  @Override
  public int cuMemPoolSetAttribute(long pool, long keepBytes) {
    try (LongPointer value = new LongPointer(1L).put(keepBytes)) {
      return cudart.cuMemPoolSetAttribute(
          pool(pool), cudart.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, value);
    }
  }

  @Override
  public int cuMemPoolGetAttribute(long[] out, long pool) {
    try (LongPointer value = new LongPointer(1L)) {
      int result =
          cudart.cuMemPoolGetAttribute(
              pool(pool), cudart.CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, value);
      out[0] = value.get();
      return result;
    }
  }

  @Override
  public int cuMemPoolTrimTo(long pool, long keepBytes) {
    return cudart.cuMemPoolTrimTo(pool(pool), keepBytes);
  }

  @Override
  public int cuMemPoolDestroy(long pool) {
    return cudart.cuMemPoolDestroy(pool(pool));
  }

  @Override
  public int cuMemAllocFromPoolAsync(long[] out, long bytes, long pool, long stream) {
    return cudart.cuMemAllocFromPoolAsync(out, bytes, pool(pool), stream(stream));
  }

  @Override
  public int cuMemFreeAsync(long address, long stream) {
    return cudart.cuMemFreeAsync(address, stream(stream));
  }

  @Override
  public int cuMemHostAlloc(long[] out, long bytes) {
    Pointer memory = new Pointer();
    return handle(cudart.cuMemHostAlloc(memory, bytes, 0), memory, out);
  }

  @Override
  public int cuMemFreeHost(long address) {
    return cudart.cuMemFreeHost(new RawPointer(address));
  }

  @Override
  public int cuMemHostRegister(long address, long bytes) {
    return cudart.cuMemHostRegister(new RawPointer(address), bytes, 0);
  }

  @Override
  public int cuMemHostUnregister(long address) {
    return cudart.cuMemHostUnregister(new RawPointer(address));
  }

  @Override
  public int cuIpcOpenMemHandle(long[] out, byte[] handle) {
    try (CUipcMemHandle_v1 own = new CUipcMemHandle_v1()) {
      new BytePointer(new RawPointer(own.address())).put(handle, 0, cudart.CU_IPC_HANDLE_SIZE);
      return cudart.cuIpcOpenMemHandle(out, own, cudart.CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    }
  }

  @Override
  public int cuIpcCloseMemHandle(long address) {
    return cudart.cuIpcCloseMemHandle(address);
  }

  /** The presets have no {@code madvise}, so it goes through a callback type with its registers. */
  @Override
  public void adviseHugePages(long address, long bytes) {
    new CUstreamCallback(NativeFunctions.named("madvise"))
        .call(stream(address), (int) Math.min(bytes, 1 << 30), new RawPointer(MADV_HUGEPAGE));
  }

  @Override
  public int cuMemcpyAsync(long to, long from, long bytes, long stream) {
    return cudart.cuMemcpyAsync(to, from, bytes, stream(stream));
  }

  @Override
  public int cuMemsetD8Async(long address, byte value, long bytes, long stream) {
    return cudart.cuMemsetD8Async(address, value, bytes, stream(stream));
  }

  @Override
  public int cuStreamCreate(long[] out) {
    CUstream_st stream = new CUstream_st();
    return handle(cudart.cuStreamCreate(stream, cudart.CU_STREAM_NON_BLOCKING), stream, out);
  }

  @Override
  public int cuStreamQuery(long stream) {
    return cudart.cuStreamQuery(stream(stream));
  }

  @Override
  public int cuStreamSynchronize(long stream) {
    return cudart.cuStreamSynchronize(stream(stream));
  }

  @Override
  public int cuStreamDestroy(long stream) {
    return cudart.cuStreamDestroy(stream(stream));
  }

  @Override
  public int cuEventCreate(long[] out) {
    CUevent_st event = new CUevent_st();
    return handle(cudart.cuEventCreate(event, cudart.CU_EVENT_DISABLE_TIMING), event, out);
  }

  @Override
  public int cuTimingEventCreate(long[] out) {
    CUevent_st event = new CUevent_st();
    return handle(cudart.cuEventCreate(event, cudart.CU_EVENT_DEFAULT), event, out);
  }

  @Override
  public int cuEventElapsedTime(long[] out, long start, long end) {
    float[] millis = new float[1];
    int result = cudart.cuEventElapsedTime(millis, event(start), event(end));
    out[0] = Math.round(millis[0] * 1e6);
    return result;
  }

  @Override
  public int cuEventRecord(long event, long stream) {
    return cudart.cuEventRecord(event(event), stream(stream));
  }

  @Override
  public int cuEventQuery(long event) {
    return cudart.cuEventQuery(event(event));
  }

  @Override
  public int cuEventDestroy(long event) {
    return cudart.cuEventDestroy(event(event));
  }

  @Override
  public int cuStreamWaitEvent(long stream, long event) {
    return cudart.cuStreamWaitEvent(stream(stream), event(event), 0);
  }

  @Override
  public int cuStreamGetCtx(long[] out, long stream) {
    CUctx_st context = new CUctx_st();
    return handle(cudart.cuStreamGetCtx(stream(stream), context), context, out);
  }

  @Override
  public int cuCtxGetCurrent(long[] out) {
    CUctx_st context = new CUctx_st();
    return handle(cudart.cuCtxGetCurrent(context), context, out);
  }

  @Override
  public int cuCtxGetDevice(long[] out) {
    return widen(out, device -> cudart.cuCtxGetDevice(device));
  }

  @Override
  public int cuDeviceGetAttribute(long[] out, int attribute, int device) {
    return widen(out, value -> cudart.cuDeviceGetAttribute(value, attribute, device));
  }

  @Override
  public int cuPointerGetAttributes(long[] out, long address) {
    try (IntPointer names =
            new IntPointer(
                cudart.CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                cudart.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                cudart.CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                cudart.CU_POINTER_ATTRIBUTE_RANGE_SIZE);
        PointerTable values = new PointerTable(new long[out.length])) {
      int result = cudart.cuPointerGetAttributes(out.length, names, values.pointers(), address);
      values.read(out);
      return result;
    }
  }

  @Override
  public int cuMemcpyBatchAsync(long[] to, long[] from, long[] bytes, long stream) {
    return Presets.copyBatch(to, from, bytes, stream(stream));
  }

  @Override
  public int cuLibraryLoadData(long[] out, byte[] image) {
    try (BytePointer code = new BytePointer(image)) {
      CUlib_st library = new CUlib_st();
      IntPointer noOptions = null;
      PointerPointer<?> noValues = null;
      return handle(
          cudart.cuLibraryLoadData(library, code, noOptions, noValues, 0, noOptions, noValues, 0),
          library,
          out);
    }
  }

  @Override
  public int cuLibraryGetKernel(long[] out, long library, String name) {
    CUkern_st kernel = new CUkern_st();
    return handle(
        cudart.cuLibraryGetKernel(kernel, new CUlib_st(new RawPointer(library)), name),
        kernel,
        out);
  }

  @Override
  public int cuKernelGetFunction(long kernel) {
    return cudart.cuKernelGetFunction(new CUfunc_st(), kernel(kernel));
  }

  @Override
  public int cuKernelGetParamInfo(long[] out, long kernel, int index) {
    try (SizeTPointer offset = new SizeTPointer(1L);
        SizeTPointer size = new SizeTPointer(1L)) {
      int result = cudart.cuKernelGetParamInfo(kernel(kernel), index, offset, size);
      out[0] = size.get();
      return result;
    }
  }

  @Override
  public int cuKernelGetAttribute(long[] out, int attribute, long kernel, int device) {
    return widen(
        out, value -> cudart.cuKernelGetAttribute(value, attribute, kernel(kernel), device));
  }

  @Override
  public int cuKernelSetAttribute(int attribute, int value, long kernel, int device) {
    return cudart.cuKernelSetAttribute(attribute, value, kernel(kernel), device);
  }

  @Override
  public int cuLaunchKernel(long kernel, Shape shape, long stream, long[] arguments) {
    try (PointerTable table = new PointerTable(arguments)) {
      Extent grid = shape.grid();
      Extent block = shape.block();
      return cudart.cuLaunchKernel(
          new CUfunc_st(new RawPointer(kernel)),
          grid.x(),
          grid.y(),
          grid.z(),
          block.x(),
          block.y(),
          block.z(),
          shape.sharedBytes(),
          stream(stream),
          table.pointers(),
          null);
    }
  }

  @Override
  public int cuLibraryUnload(long library) {
    return cudart.cuLibraryUnload(new CUlib_st(new RawPointer(library)));
  }

  @Override
  public int cuStreamBeginCapture(long stream) {
    return cudart.cuStreamBeginCapture(stream(stream), cudart.CU_STREAM_CAPTURE_MODE_RELAXED);
  }

  @Override
  public int cuStreamEndCapture(long[] out, long stream) {
    CUgraph_st graph = new CUgraph_st();
    return handle(cudart.cuStreamEndCapture(stream(stream), graph), graph, out);
  }

  @Override
  public int cuGraphInstantiate(long[] out, long graph) {
    CUgraphExec_st executable = new CUgraphExec_st();
    return handle(
        cudart.cuGraphInstantiate(executable, new CUgraph_st(new RawPointer(graph)), 0),
        executable,
        out);
  }

  @Override
  public int cuGraphLaunch(long executable, long stream) {
    return cudart.cuGraphLaunch(new CUgraphExec_st(new RawPointer(executable)), stream(stream));
  }

  @Override
  public int cuGraphExecDestroy(long executable) {
    return cudart.cuGraphExecDestroy(new CUgraphExec_st(new RawPointer(executable)));
  }

  @Override
  public int cuGraphDestroy(long graph) {
    return cudart.cuGraphDestroy(new CUgraph_st(new RawPointer(graph)));
  }

  /** Makes a call that writes an int. */
  static int widen(long[] out, ToIntFunction<int[]> call) {
    int[] value = new int[1];
    int result = call.applyAsInt(value);
    out[0] = value[0];
    return result;
  }

  private static CUkern_st kernel(long handle) {
    return new CUkern_st(new RawPointer(handle));
  }

  /**
   * Writes the address that a call has filled in to {@code out[0]}, and returns the call's result.
   */
  static int handle(int result, Pointer filled, long[] out) {
    out[0] = filled.address();
    return result;
  }

  static CUstream_st stream(long handle) {
    return new CUstream_st(new RawPointer(handle));
  }

  private static CUevent_st event(long handle) {
    return new CUevent_st(new RawPointer(handle));
  }

  private static CUmemPoolHandle_st pool(long handle) {
    return new CUmemPoolHandle_st(new RawPointer(handle));
  }
}
