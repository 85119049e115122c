package dev.lockstep.internal.nccl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.OffHeap;
import dev.lockstep.testing.Eventually;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * GPUs made of host memory. A stream is a thread, so work really is pending when a call returns.
 */
final class FakeCuda implements CudaApi {
  static final int GPUS = 4;
  static final long GPU_BYTES = 1L << 30;

  private record FakeStream(int device, ExecutorService thread) {}

  private final FakeHost host;
  private final ThreadLocal<Deque<Long>> contexts = ThreadLocal.withInitial(ArrayDeque::new);
  private final Map<Integer, Deque<Long>> retained = new HashMap<>();
  private final Map<Long, FakeStream> streams = new ConcurrentHashMap<>();

  /** By stream or event, the last work that it covers. */
  private final Map<Long, Future<?>> tails = new ConcurrentHashMap<>();

  private final Map<Long, Long> sizes = new ConcurrentHashMap<>();
  private final Map<Long, Long> poolOfBlock = new ConcurrentHashMap<>();
  private final Map<Long, Long> reserved = new ConcurrentHashMap<>();

  FakeCuda(FakeHost host) {
    this.host = host;
  }

  /** Returns the GPU whose context is current on this thread, or -1. */
  int current() {
    return contexts.get().isEmpty() ? -1 : contexts.get().peek().intValue() - 1;
  }

  int enqueue(long stream, Runnable work) {
    host.use("stream", stream);
    host.require(current() == streams.get(stream).device(), "work on a stream outside its context");
    host.require(
        !host.nccl.isLaunchingOn(stream), "work on a stream that NCCL is still launching on");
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
    poolOfBlock.remove(address);
    long bytes = sizes.get(address);
    host.close("block", address);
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
    host.close("pinned memory", address);
    OffHeap.free(address);
    return SUCCESS;
  }

  @Override
  public int cuMemcpyAsync(long to, long from, long bytes, long stream) {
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
    streams.put(stream, new FakeStream(current(), Executors.newSingleThreadExecutor()));
    tails.put(stream, CompletableFuture.completedFuture(null));
    return give(out, stream);
  }

  @Override
  public int cuStreamQuery(long stream) {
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
    return give(out, host.open("event"));
  }

  @Override
  public int cuEventRecord(long event, long stream) {
    host.use("event", event);
    enqueue(stream, () -> {});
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

  private long allocate(String kind, long bytes) {
    long address = OffHeap.allocate(bytes);
    sizes.put(address, bytes);
    return host.open(kind, address);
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
