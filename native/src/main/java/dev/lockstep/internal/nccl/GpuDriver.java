package dev.lockstep.internal.nccl;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.internal.Cleanup;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Units;
import dev.lockstep.internal.backend.BackendException;
import dev.lockstep.internal.backend.Collectives;
import dev.lockstep.internal.backend.DeviceDriver;
import dev.lockstep.internal.backend.DeviceInfo;
import dev.lockstep.internal.backend.Peers;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One GPU: its stream, and a stream-ordered pool apart from those of other libraries. */
final class GpuDriver implements DeviceDriver {
  /** The rest is for NCCL's own buffers and for CUDA. */
  private static final double DEFAULT_SHARE = 0.9;

  private final GpuContext context;
  private final Libraries libraries;
  private final CudaApi cuda;
  private final GpuStream stream;
  private final long pool;
  private final DeviceInfo info;

  private GpuDriver(GpuContext context, long stream, long pool, DeviceInfo info) {
    this.context = context;
    this.libraries = context.libraries();
    this.cuda = libraries.cuda();
    this.stream = new GpuStream(context, stream);
    this.pool = pool;
    this.info = info;
  }

  static GpuDriver open(Libraries libraries, int ordinal, String otherHolder) {
    try {
      return create(libraries, ordinal, otherHolder);
    } catch (BackendException e) {
      throw withHolder(e, otherHolder);
    }
  }

  /** CUDA and NCCL need device memory of their own, and say little when there is none. */
  static BackendException withHolder(BackendException failure, String otherHolder) {
    String message = String.valueOf(failure.getMessage());
    return message.contains("out of memory")
        ? new BackendException(message + " " + otherHolder, failure)
        : failure;
  }

  private static GpuDriver create(Libraries libraries, int ordinal, String otherHolder) {
    CudaApi cuda = libraries.cuda();
    int device = libraries.device(ordinal);
    String uuid = libraries.uuid(device);
    byte[] model = new byte[256];
    libraries.checkCuda(cuda.cuDeviceGetName(model, device), "cuDeviceGetName");
    String name = "GPU %d (%s)".formatted(ordinal, new String(model, UTF_8).split("\0", 2)[0]);
    GpuContext context = new GpuContext(libraries, device);
    long[] memory = new long[2];
    long[] stream = new long[1];
    long[] pool = new long[1];
    try {
      context.call("cuMemGetInfo", () -> cuda.cuMemGetInfo(memory));
      context.call("cuStreamCreate", () -> cuda.cuStreamCreate(stream));
      context.call("cuMemPoolCreate", () -> cuda.cuMemPoolCreate(pool, device));
      // By default a pool empties at every synchronisation. Ours shrinks when told to.
      context.call(
          "cuMemPoolSetAttribute", () -> cuda.cuMemPoolSetAttribute(pool[0], Long.MAX_VALUE));
    } catch (BackendException e) {
      Cleanup.after(
          e,
          () ->
              destroy(context, stream[0] == 0 ? null : new GpuStream(context, stream[0]), pool[0]));
      throw e;
    }
    DeviceInfo info =
        new DeviceInfo(
            name,
            uuid,
            libraries.hostId(),
            Libraries.ncclName(libraries.ncclVersion()),
            memory[1],
            (long) (memory[1] * DEFAULT_SHARE),
            otherHolder);
    return new GpuDriver(context, stream[0], pool[0], info);
  }

  private static void destroy(GpuContext context, @Nullable GpuStream stream, long pool) {
    Libraries libraries = context.libraries();
    List<Runnable> steps = new ArrayList<>();
    if (stream != null) {
      steps.add(stream::close);
    }
    if (pool != 0) {
      steps.add(
          () -> libraries.checkCuda(libraries.cuda().cuMemPoolDestroy(pool), "cuMemPoolDestroy"));
    }
    Cleanup.all(() -> context.release(() -> Cleanup.all(steps)), context::close);
  }

  @Override
  public DeviceInfo info() {
    return info;
  }

  @Override
  public long allocate(long bytes) {
    long[] out = new long[1];
    try {
      context.call(
          "cuMemAllocFromPoolAsync",
          () -> {
            int result = cuda.cuMemAllocFromPoolAsync(out, bytes, pool, stream.handle());
            out[0] = result == CudaApi.SUCCESS ? out[0] : 0;
            return result == CudaApi.OUT_OF_MEMORY ? CudaApi.SUCCESS : result;
          });
    } catch (BackendException e) {
      if (out[0] != 0) {
        Cleanup.after(e, () -> free(out[0], bytes));
      }
      throw e;
    }
    return out[0];
  }

  @Override
  public void free(long address, long bytes) {
    context.release(
        () -> libraries.checkCuda(cuda.cuMemFreeAsync(address, stream.handle()), "cuMemFreeAsync"));
  }

  @Override
  public long reservedBytes() {
    long[] out = new long[1];
    libraries.checkCuda(cuda.cuMemPoolGetAttribute(out, pool), "cuMemPoolGetAttribute");
    return out[0];
  }

  @Override
  public long freeBytes() {
    long[] out = new long[2];
    context.call("cuMemGetInfo", () -> cuda.cuMemGetInfo(out));
    return out[0];
  }

  @Override
  public void trim() {
    // The stream is idle, so this does not wait. It lets the pool see that its frees have happened.
    context.call("cuStreamSynchronize", () -> cuda.cuStreamSynchronize(stream.handle()));
    context.call("cuMemPoolTrimTo", () -> cuda.cuMemPoolTrimTo(pool, 0));
  }

  @Override
  public long allocateStaging(long bytes) {
    long[] out = new long[1];
    try {
      context.call("cuMemHostAlloc", () -> cuda.cuMemHostAlloc(out, bytes));
    } catch (BackendException e) {
      if (out[0] != 0) {
        Cleanup.after(e, () -> freeStaging(out[0]));
      }
      throw new BackendException(
          "cannot pin %s of host memory (%s): %s"
              .formatted(Units.size(bytes), Setting.MAX_HOST_MEMORY, e.getMessage()),
          e);
    }
    return out[0];
  }

  @Override
  public void freeStaging(long address) {
    context.release(() -> libraries.checkCuda(cuda.cuMemFreeHost(address), "cuMemFreeHost"));
  }

  @Override
  public void copy(long to, long from, long bytes) {
    stream.submit(
        () ->
            libraries.checkCuda(
                cuda.cuMemcpyAsync(to, from, bytes, stream.handle()), "cuMemcpyAsync"));
  }

  @Override
  public void zero(long address, long bytes) {
    stream.submit(
        () ->
            libraries.checkCuda(
                cuda.cuMemsetD8Async(address, (byte) 0, bytes, stream.handle()),
                "cuMemsetD8Async"));
  }

  @Override
  public long lastTicket() {
    return stream.lastTicket();
  }

  @Override
  public boolean isComplete(long ticket) {
    return stream.isComplete(ticket);
  }

  @Override
  public Collectives collectives(Peers peers) {
    return new NcclCollectives(context, stream, peers, info.otherHolder());
  }

  @Override
  public void close() {
    destroy(context, stream, pool);
  }
}
