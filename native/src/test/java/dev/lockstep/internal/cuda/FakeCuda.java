package dev.lockstep.internal.cuda;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.spi.DeviceFunction.Shape;
import dev.lockstep.internal.util.OffHeap;
import dev.lockstep.testing.Eventually;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * A fake CUDA driver over host memory. Each stream is a thread, so work really is pending when a
 * call returns.
 */
public final class FakeCuda implements CudaApi {
  public static final int GPUS = 4;
  public static final long GPU_BYTES = 1L << 30;

  /** A context's handle is its GPU's index plus 1, and plus this if it is not the primary one. */
  public static final int OWN_CONTEXT = 10;

  public volatile int capability = 9;
  volatile int driverVersion = 13_000;
  public volatile boolean hasPools = true;
  private final Map<Long, Long> eventTimes = new ConcurrentHashMap<>();

  private record FakeStream(long context, ExecutorService thread) {}

  private final Map<Long, Long> eventContexts = new ConcurrentHashMap<>();
  private final NavigableMap<Long, Integer> gpuOfBlock = new ConcurrentSkipListMap<>();

  private final NavigableMap<Long, Long> pinned = new ConcurrentSkipListMap<>();
  private final FakeHost host;
  private final ThreadLocal<Deque<Long>> contexts = ThreadLocal.withInitial(ArrayDeque::new);
  private final Map<Integer, Deque<Long>> retained = new HashMap<>();
  private final Map<Long, FakeStream> streams = new ConcurrentHashMap<>();

  /** By stream or event, the last work that it covers. */
  private final Map<Long, Future<?>> tails = new ConcurrentHashMap<>();

  private final Map<Long, Long> sizes = new ConcurrentHashMap<>();
  private final Map<Long, Long> poolOfBlock = new ConcurrentHashMap<>();
  private final Map<Long, Long> reserved = new ConcurrentHashMap<>();

  /** By capturing stream, graph or executable graph, its work. */
  private final Map<Long, List<Runnable>> captured = new ConcurrentHashMap<>();

  FakeCuda(FakeHost host) {
    this.host = host;
  }

  /** Returns the GPU whose context is current on this thread, or -1. */
  public int current() {
    return contexts.get().isEmpty() ? -1 : (int) context() % OWN_CONTEXT - 1;
  }

  public long context() {
    return contexts.get().isEmpty() ? 0 : contexts.get().peek();
  }

  public int enqueue(long stream, Runnable work) {
    host.use("stream", stream);
    host.require(
        context() == streams.get(stream).context(), "work on a stream outside its context");
    host.require(
        !host.nccl.isLaunchingOn(stream), "work on a stream that NCCL is still launching on");
    if (captured.containsKey(stream)) {
      captured.get(stream).add(work);
      return SUCCESS;
    }
    return order(stream, work);
  }

  /** Returns whether a graph, or a capture that is under way, has such work. */
  boolean hasCaptured(Predicate<Runnable> wanted) {
    return captured.values().stream().flatMap(List::stream).anyMatch(wanted);
  }

  private void needNoCapture(long stream) {
    host.require(!captured.containsKey(stream), "a call that spoils a capture");
  }

  /** Queues what touches no memory, which is harmless even beside a launch that was given up. */
  private synchronized int order(long stream, Runnable work) {
    needNoCapture(stream);
    tails.put(stream, streams.get(stream).thread().submit(work));
    return SUCCESS;
  }

  @Override
  public String describe(int result) {
    return "CUDA's own words";
  }

  @Override
  public int cuInit() {
    return SUCCESS;
  }

  @Override
  public int cuDeviceGetCount(long[] out) {
    return give(out, GPUS);
  }

  @Override
  public int cuDeviceGet(long[] out, int ordinal) {
    return give(out, ordinal);
  }

  @Override
  public int cuDeviceGetUuid(long[] out, int device) {
    out[1] = device;
    return give(out, 0xabL);
  }

  @Override
  public int cuDeviceGetName(byte[] out, int device) {
    ByteBuffer.wrap(out).put("Fake".getBytes(UTF_8));
    return SUCCESS;
  }

  @Override
  public synchronized int cuDevicePrimaryCtxRetain(long[] out, int device) {
    retained.computeIfAbsent(device, key -> new ArrayDeque<>()).push(host.open("context"));
    return give(out, device + 1);
  }

  @Override
  public synchronized int cuDevicePrimaryCtxRelease(int device) {
    return host.close("context", retained.get(device).pop());
  }

  @Override
  public int cuCtxPushCurrent(long context) {
    contexts.get().push(context);
    return SUCCESS;
  }

  @Override
  public int cuCtxPopCurrent() {
    host.require(contexts.get().poll() != null, "a pop without a push");
    return SUCCESS;
  }

  @Override
  public int cuMemGetInfo(long[] out) {
    needContext();
    out[1] = GPU_BYTES;
    return give(out, GPU_BYTES / 2);
  }

  @Override
  public int cuMemPoolCreate(long[] out, int device) {
    return give(out, host.open("pool"));
  }

  @Override
  public int cuMemPoolSetAttribute(long pool, long keepBytes) {
    host.use("pool", pool);
    return SUCCESS;
  }

  @Override
  public int cuMemPoolGetAttribute(long[] out, long pool) {
    return give(out, reserved.getOrDefault(pool, 0L));
  }

  @Override
  public int cuMemPoolTrimTo(long pool, long keepBytes) {
    reserved.put(pool, usedBytes(pool));
    return SUCCESS;
  }

  @Override
  public int cuMemPoolDestroy(long pool) {
    return host.close("pool", pool);
  }

  @Override
  public int cuMemAllocFromPoolAsync(long[] out, long bytes, long pool, long stream) {
    needNoCapture(stream);
    host.use("pool", pool);
    host.require(!host.nccl.isLaunchingOn(stream), "reuse of memory that NCCL may yet launch on");
    if (bytes > GPU_BYTES / 2 - usedBytes(pool)) {
      return OUT_OF_MEMORY;
    }
    long address = allocate("block", bytes);
    poolOfBlock.put(address, pool);
    reserved.merge(pool, usedBytes(pool), Math::max);
    return give(out, address);
  }

  @Override
  public int cuMemFreeAsync(long address, long stream) {
    needNoCapture(stream);
    poolOfBlock.remove(address);
    long bytes = sizes.get(address);
    host.close("block", address);
    gpuOfBlock.remove(address);
    tails.put(
        stream,
        streams
            .get(stream)
            .thread()
            .submit(
                () -> {
                  OffHeap.zero(address, bytes);
                  OffHeap.free(address);
                }));
    return SUCCESS;
  }

  @Override
  public int cuMemHostAlloc(long[] out, long bytes) {
    needContext();
    return give(out, allocate("pinned memory", bytes));
  }

  @Override
  public int cuMemFreeHost(long address) {
    return free("pinned memory", address);
  }

  @Override
  public int cuMemHostRegister(long address, long bytes) {
    needContext();
    host.require(address % 4096 == 0 && bytes % 4096 == 0, "pinning part of a page");
    pinned.put(address, bytes);
    host.open("pinned memory", address);
    return SUCCESS;
  }

  /** A handle starts with the address of memory in this process. */
  @Override
  public int cuIpcOpenMemHandle(long[] out, byte[] handle) {
    return give(out, ByteBuffer.wrap(handle).getLong());
  }

  @Override
  public int cuIpcCloseMemHandle(long address) {
    return SUCCESS;
  }

  @Override
  public int cuMemHostUnregister(long address) {
    pinned.remove(address);
    return host.close("pinned memory", address);
  }

  @Override
  public void adviseHugePages(long address, long bytes) {
    host.require(address % (2 << 20) == 0, "advice for part of a huge page");
  }

  @Override
  public int cuMemcpyAsync(long to, long from, long bytes, long stream) {
    host.require(!isPinned(to) || !isPinned(from), "a copy within the host, which would block");
    return enqueue(stream, () -> OffHeap.copy(to, from, bytes));
  }

  @Override
  public int cuMemsetD8Async(long address, byte value, long bytes, long stream) {
    host.require(value == 0, "a fill that the fake lacks");
    return enqueue(stream, () -> OffHeap.zero(address, bytes));
  }

  @Override
  public int cuStreamCreate(long[] out) {
    needContext();
    long stream = host.open("stream");
    streams.put(stream, new FakeStream(context(), Executors.newSingleThreadExecutor()));
    tails.put(stream, CompletableFuture.completedFuture(null));
    return give(out, stream);
  }

  @Override
  public int cuStreamQuery(long stream) {
    needNoCapture(stream);
    host.use("stream", stream);
    return tails.get(stream).isDone() ? SUCCESS : NOT_READY;
  }

  @Override
  public int cuStreamSynchronize(long stream) {
    host.require(!host.nccl.isLaunchingOn(stream), "a trim of memory that NCCL may yet launch on");
    Eventually.holds(() -> assertThat(tails.get(stream)).isDone());
    return SUCCESS;
  }

  @Override
  public int cuStreamDestroy(long stream) {
    streams.get(stream).thread().shutdown();
    return host.close("stream", stream);
  }

  @Override
  public int cuEventCreate(long[] out) {
    needContext();
    out[0] = host.open("event");
    eventContexts.put(out[0], context());
    return SUCCESS;
  }

  @Override
  public int cuDriverGetVersion(long[] out) {
    out[0] = driverVersion;
    return SUCCESS;
  }

  @Override
  public int cuTimingEventCreate(long[] out) {
    int result = cuEventCreate(out);
    eventTimes.put(out[0], 0L);
    return result;
  }

  @Override
  public int cuEventElapsedTime(long[] out, long start, long end) {
    int result = Math.max(cuEventQuery(start), cuEventQuery(end));
    out[0] = eventTimes.get(end) - eventTimes.get(start);
    return result;
  }

  @Override
  public int cuEventRecord(long event, long stream) {
    host.use("event", event);
    if (stream == 0) {
      tails.put(event, CompletableFuture.completedFuture(null)); // The default stream is idle.
      return SUCCESS;
    }
    host.use("stream", stream);
    host.require(
        eventContexts.get(event) == streams.get(stream).context(), "an event from another context");
    order(stream, () -> eventTimes.replace(event, System.nanoTime()));
    tails.put(event, tails.get(stream));
    return SUCCESS;
  }

  @Override
  public int cuEventQuery(long event) {
    host.use("event", event);
    return tails.get(event).isDone() ? SUCCESS : NOT_READY;
  }

  @Override
  public int cuEventDestroy(long event) {
    return host.close("event", event);
  }

  @Override
  public int cuStreamWaitEvent(long stream, long event) {
    host.use("event", event);
    Future<?> recorded = tails.get(event);
    return order(stream, () -> assertThat(recorded).succeedsWithin(Duration.ofMinutes(1)));
  }

  @Override
  public int cuStreamGetCtx(long[] out, long stream) {
    return give(out, stream < 2 ? context() : streams.get(stream).context());
  }

  @Override
  public int cuCtxGetCurrent(long[] out) {
    return give(out, context());
  }

  @Override
  public int cuCtxGetDevice(long[] out) {
    return give(out, current());
  }

  @Override
  public int cuDeviceGetAttribute(long[] out, int attribute, int device) {
    return give(
        out,
        Map.of(
                CAPABILITY_MAJOR,
                capability,
                WARP_SIZE,
                32,
                CAPABILITY_MINOR,
                0,
                MAX_SHARED_BYTES,
                1000,
                SAME_ADDRESS_IF_REGISTERED,
                1,
                HAS_MEMORY_POOLS,
                hasPools ? 1 : 0)
            .get(attribute));
  }

  @Override
  public int cuPointerGetAttributes(long[] out, long address) {
    Map.Entry<Long, Integer> block = gpuOfBlock.floorEntry(address);
    if (block != null && address < block.getKey() + sizes.get(block.getKey())) {
      System.arraycopy(
          new long[] {DEVICE_MEMORY, block.getValue(), block.getKey(), sizes.get(block.getKey())},
          0,
          out,
          0,
          4);
    }
    return SUCCESS;
  }

  @Override
  public int cuMemcpyBatchAsync(long[] to, long[] from, long[] bytes, long stream) {
    needNoCapture(stream);
    return enqueue(
        stream,
        () -> IntStream.range(0, to.length).forEach(i -> OffHeap.copy(to[i], from[i], bytes[i])));
  }

  @Override
  public int cuLibraryLoadData(long[] out, byte[] image) {
    return give(out, host.open("library"));
  }

  @Override
  public int cuLibraryGetKernel(long[] out, long library, String name) {
    return give(out, library);
  }

  @Override
  public int cuKernelGetFunction(long kernel) {
    host.use("library", kernel);
    return SUCCESS;
  }

  @Override
  public int cuKernelGetParamInfo(long[] out, long kernel, int index) {
    return index < 2 ? give(out, index == 0 ? Long.BYTES : Integer.BYTES) : INVALID_VALUE;
  }

  @Override
  public int cuKernelGetAttribute(long[] out, int attribute, long kernel, int device) {
    return give(out, attribute == KERNEL_MAX_THREADS ? 1024 : 0);
  }

  @Override
  public int cuKernelSetAttribute(int attribute, int value, long kernel, int device) {
    return SUCCESS;
  }

  /** The one kernel is {@code (int* target, int value)}: it stores the value plus its blocks. */
  @Override
  public int cuLaunchKernel(long kernel, Shape shape, long stream, long[] arguments) {
    host.use("library", kernel);
    return enqueue(
        stream,
        () ->
            OffHeap.fromArray(
                arguments[0], new int[] {(int) arguments[1] + shape.grid().x()}, 0, Integer.BYTES));
  }

  @Override
  public int cuLibraryUnload(long library) {
    return host.close("library", library);
  }

  @Override
  public int cuStreamBeginCapture(long stream) {
    needNoCapture(stream);
    captured.put(stream, new CopyOnWriteArrayList<>());
    return SUCCESS;
  }

  @Override
  public int cuStreamEndCapture(long[] out, long stream) {
    out[0] = host.open("graph");
    captured.put(out[0], captured.remove(stream));
    return SUCCESS;
  }

  @Override
  public int cuGraphInstantiate(long[] out, long graph) {
    host.use("graph", graph);
    out[0] = host.open("executable graph");
    captured.put(out[0], captured.get(graph));
    return SUCCESS;
  }

  @Override
  public int cuGraphLaunch(long executable, long stream) {
    host.use("executable graph", executable);
    List<Runnable> work = captured.get(executable);
    return enqueue(stream, () -> work.forEach(Runnable::run));
  }

  @Override
  public int cuGraphExecDestroy(long executable) {
    captured.remove(executable);
    return host.close("executable graph", executable);
  }

  @Override
  public int cuGraphDestroy(long graph) {
    captured.remove(graph);
    return host.close("graph", graph);
  }

  long allocate(String kind, long bytes) {
    long address = OffHeap.allocate(bytes);
    sizes.put(address, bytes);
    if (!kind.equals("pinned memory")) {
      gpuOfBlock.put(address, current());
    } else {
      pinned.put(address, bytes);
    }
    return host.open(kind, address);
  }

  int free(String kind, long address) {
    gpuOfBlock.remove(address);
    pinned.remove(address);
    host.close(kind, address);
    OffHeap.free(address);
    return SUCCESS;
  }

  private boolean isPinned(long address) {
    Map.Entry<Long, Long> block = pinned.floorEntry(address);
    return block != null && address < block.getKey() + block.getValue();
  }

  private long usedBytes(long pool) {
    return poolOfBlock.entrySet().stream()
        .filter(block -> block.getValue() == pool)
        .mapToLong(block -> sizes.get(block.getKey()))
        .sum();
  }

  private void needContext() {
    host.require(current() >= 0, "a call without a current context");
  }

  static int give(long[] out, long value) {
    out[0] = value;
    return SUCCESS;
  }
}
