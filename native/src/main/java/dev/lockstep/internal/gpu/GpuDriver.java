package dev.lockstep.internal.gpu;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.ElementType;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.gpu.api.Architecture;
import dev.lockstep.internal.gpu.api.BlasApi;
import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.gpu.api.KernelCompiler;
import dev.lockstep.internal.gpu.comm.NcclCommFamily;
import dev.lockstep.internal.gpu.math.GpuBlas;
import dev.lockstep.internal.gpu.math.GpuMath;
import dev.lockstep.internal.gpu.runtime.GpuContext;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.gpu.runtime.GpuStream;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.spi.DeviceBlas;
import dev.lockstep.internal.spi.DeviceDriver;
import dev.lockstep.internal.spi.DeviceFunction;
import dev.lockstep.internal.spi.DeviceInfo;
import dev.lockstep.internal.spi.DeviceMath;
import dev.lockstep.internal.spi.DeviceTimer;
import dev.lockstep.internal.spi.HostSlab;
import dev.lockstep.internal.spi.KernelSource;
import dev.lockstep.internal.spi.comm.CommFamily;
import dev.lockstep.internal.spi.comm.Peers;
import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The {@link DeviceDriver} of one GPU. It owns a stream, and a stream-ordered memory pool that no
 * other library shares.
 */
final class GpuDriver implements DeviceDriver {
  /** The share of the GPU's memory that the pool may take. The rest is for NCCL and CUDA. */
  private static final double DEFAULT_SHARE = 0.9;

  private final GpuContext context;
  private final GpuLibraries libraries;
  private final CudaApi cuda;
  private final GpuStream stream;
  private final ForeignHandleCheck foreignHandles;
  private final int ordinal;
  private final Architecture architecture;
  private final long pool;
  private final DeviceInfo info;

  private GpuDriver(
      GpuContext context,
      long stream,
      long pool,
      int ordinal,
      Architecture architecture,
      DeviceInfo info) {
    this.context = context;
    this.libraries = context.libraries();
    this.cuda = libraries.cuda();
    this.stream = new GpuStream(context, stream, GpuStream.Ownership.PRIVATE);
    this.foreignHandles = new ForeignHandleCheck(context, ordinal);
    this.ordinal = ordinal;
    this.architecture = architecture;
    this.pool = pool;
    this.info = info;
  }

  static GpuDriver open(GpuLibraries libraries, int ordinal, String otherHolder) {
    try {
      return create(libraries, ordinal, otherHolder);
    } catch (BackendException e) {
      throw GpuLibraries.explainOutOfMemory(e, otherHolder);
    }
  }

  private static GpuDriver create(GpuLibraries libraries, int ordinal, String otherHolder) {
    CudaApi cuda = libraries.cuda();
    int device = libraries.device(ordinal);
    String uuid = libraries.uuid(device);
    byte[] model = new byte[256];
    libraries.checkCuda(cuda.cuDeviceGetName(model, device), "cuDeviceGetName");
    String name = "GPU %d (%s)".formatted(ordinal, new String(model, UTF_8).split("\0", 2)[0]);
    Architecture architecture = libraries.architecture(device);
    GpuContext context = GpuContext.primary(libraries, device);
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
              destroy(
                  context,
                  stream[0] == 0
                      ? null
                      : new GpuStream(context, stream[0], GpuStream.Ownership.PRIVATE),
                  pool[0]));
      throw e;
    }
    DeviceInfo info =
        new DeviceInfo(
            name,
            uuid,
            libraries.hostId(),
            libraries.identity(),
            !architecture.reducesFloat8()
                ? Set.of(ElementType.FLOAT8_E4M3, ElementType.FLOAT8_E5M2)
                : Set.of(),
            architecture.warpSize(),
            memory[1],
            (long) (memory[1] * DEFAULT_SHARE),
            otherHolder);
    return new GpuDriver(context, stream[0], pool[0], ordinal, architecture, info);
  }

  private static void destroy(GpuContext context, @Nullable GpuStream stream, long pool) {
    GpuLibraries libraries = context.libraries();
    List<Runnable> steps = new ArrayList<>();
    if (stream != null) {
      steps.add(stream::close);
    }
    if (pool != 0) {
      steps.add(
          () -> libraries.checkCuda(libraries.cuda().cuMemPoolDestroy(pool), "cuMemPoolDestroy"));
    }
    steps.add(context::close);
    Cleanup.all(steps);
  }

  @Override
  public DeviceInfo info() {
    return info;
  }

  @Override
  public BackendStream stream() {
    return stream;
  }

  @Override
  public BackendStream newStream() {
    LongFunction<GpuStream> wrap =
        handle -> new GpuStream(context, handle, GpuStream.Ownership.SHARED);
    return wrap.apply(
        context.create(
            "cuStreamCreate", cuda::cuStreamCreate, handle -> wrap.apply(handle).close()));
  }

  @Override
  public BackendStream borrowStream(long address) {
    return new GpuStream(foreignHandles.contextOf(address), address, GpuStream.Ownership.BORROWED);
  }

  @Override
  public void checkBorrowable(long address, long bytes) {
    foreignHandles.checkMemory(address, bytes);
  }

  @Override
  public long openShared(byte[] handle) {
    return context.create(
        "cuIpcOpenMemHandle", out -> cuda.cuIpcOpenMemHandle(out, handle), this::closeShared);
  }

  @Override
  public void closeShared(long address) {
    context.release(
        () -> libraries.checkCuda(cuda.cuIpcCloseMemHandle(address), "cuIpcCloseMemHandle"));
  }

  @Override
  public long allocate(long bytes) {
    return context.create(
        "cuMemAllocFromPoolAsync",
        out -> {
          int result = cuda.cuMemAllocFromPoolAsync(out, bytes, pool, stream.address());
          out[0] = result == CudaApi.SUCCESS ? out[0] : 0;
          return result == CudaApi.OUT_OF_MEMORY ? CudaApi.SUCCESS : result;
        },
        address -> free(address, bytes));
  }

  @Override
  public long allocateSymmetric(long bytes) {
    libraries.requireNccl(GpuLibraries.WINDOWS_SINCE, "allocateWindow");
    if (bytes > freeBytes()) {
      return 0; // NCCL has no result code for a lack of memory.
    }
    return context.create(
        "ncclMemAlloc",
        out -> {
          libraries.checkNccl(libraries.nccl().ncclMemAlloc(out, bytes), "ncclMemAlloc");
          return CudaApi.SUCCESS;
        },
        this::freeSymmetric);
  }

  @Override
  public void freeSymmetric(long address) {
    context.release(
        () -> libraries.checkNccl(libraries.nccl().ncclMemFree(address), "ncclMemFree"));
  }

  @Override
  public void free(long address, long bytes) {
    context.release(
        () ->
            libraries.checkCuda(cuda.cuMemFreeAsync(address, stream.address()), "cuMemFreeAsync"));
  }

  @Override
  public long reservedBytes() {
    long[] out = new long[1];
    libraries.checkCuda(cuda.cuMemPoolGetAttribute(out, pool), "cuMemPoolGetAttribute");
    return out[0];
  }

  @Override
  public DeviceTimer timer() {
    return new GpuTimer(context, stream);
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
    context.call("cuStreamSynchronize", () -> cuda.cuStreamSynchronize(stream.address()));
    context.call("cuMemPoolTrimTo", () -> cuda.cuMemPoolTrimTo(pool, 0));
  }

  @Override
  public long allocateStaging(long bytes) {
    try {
      return context.create(
          "cuMemHostAlloc", out -> cuda.cuMemHostAlloc(out, bytes), this::freeStaging);
    } catch (BackendException e) {
      throw new BackendException(
          "cannot pin %s of host memory (%s): %s"
              .formatted(Units.size(bytes), Setting.MAX_HOST_MEMORY, e.getMessage()),
          e);
    }
  }

  @Override
  public void freeStaging(long address) {
    context.release(() -> libraries.checkCuda(cuda.cuMemFreeHost(address), "cuMemFreeHost"));
  }

  /** Some systems, such as WSL, give registered memory another address on the GPU. */
  @Override
  public HostSlab newSlab(long bytes) {
    return libraries.attribute(CudaApi.SAME_ADDRESS_IF_REGISTERED, libraries.device(ordinal)) != 0
        ? new RegisteredSlab(context, bytes)
        : HostSlab.ofStaging(this, bytes);
  }

  @Override
  public Supplier<DeviceFunction> compile(KernelSource source) {
    KernelCompiler.Binary binary = libraries.compiler().compile(source, architecture);
    return () -> GpuKernel.load(context, architecture, source.name(), binary);
  }

  @Override
  public Supplier<DeviceBlas> blas() {
    Function<GpuLibraries, BlasApi> open = libraries.optional().blas();
    return () -> new GpuBlas(context, stream, open.apply(libraries));
  }

  @Override
  public DeviceMath math(DeviceMath.Resources resources) {
    return new GpuMath(resources);
  }

  @Override
  public CommFamily family(Peers peers) {
    return new NcclCommFamily(context, stream, peers, info.otherHolder());
  }

  @Override
  public void close() {
    destroy(context, stream, pool);
  }
}
