package dev.lockstep.internal.gpu;

import dev.lockstep.internal.gpu.api.Architecture;
import dev.lockstep.internal.gpu.api.CudaApi;
import dev.lockstep.internal.gpu.api.KernelCompiler;
import dev.lockstep.internal.gpu.runtime.GpuContext;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.gpu.runtime.GpuStream;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.spi.DeviceFunction;
import dev.lockstep.internal.spi.DeviceFunction.Extent;
import dev.lockstep.internal.spi.DeviceFunction.Shape;
import dev.lockstep.internal.util.Cleanup;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A compiled kernel, loaded as a CUDA library of its own. Such a library belongs to no context, so
 * the kernel can run on any stream.
 */
final class GpuKernel implements DeviceFunction {
  private static final int MAX_GRID_Y_AND_Z = 65_535;
  private static final int MAX_BLOCK_Z = 64;

  private final GpuContext context;
  private final String name;
  private final long library;
  private final long kernel;
  private final Optional<List<Integer>> parameterBytes;
  private final long maxThreads;
  private final long maxThreadsAlongX;
  private final int maxSharedBytes;

  private GpuKernel(
      GpuContext context,
      Architecture architecture,
      String name,
      long library,
      KernelCompiler.Binary binary) {
    CudaApi cuda = context.libraries().cuda();
    this.context = context;
    this.name = name;
    this.maxThreadsAlongX = architecture.maxThreadsAlongX();
    this.library = library;
    this.kernel =
        context.get(
            "cuLibraryGetKernel", out -> cuda.cuLibraryGetKernel(out, library, binary.symbol()));
    // Load the kernel now, while the stream is idle. CUDA would wait for the first launch.
    context.call("cuKernelGetFunction", () -> cuda.cuKernelGetFunction(kernel));
    this.parameterBytes = binary.parameterBytes().or(this::askForParameters);
    this.maxThreads = attribute(CudaApi.KERNEL_MAX_THREADS);
    this.maxSharedBytes =
        context.libraries().attribute(CudaApi.MAX_SHARED_BYTES, context.device())
            - (int) attribute(CudaApi.KERNEL_STATIC_SHARED_BYTES);
    context.call(
        "cuKernelSetAttribute",
        () ->
            cuda.cuKernelSetAttribute(
                CudaApi.KERNEL_MAX_DYNAMIC_SHARED_BYTES, maxSharedBytes, kernel, context.device()));
  }

  static GpuKernel load(
      GpuContext context, Architecture architecture, String name, KernelCompiler.Binary binary) {
    long library =
        context.create(
            "cuLibraryLoadData",
            out -> context.libraries().cuda().cuLibraryLoadData(out, binary.image()),
            loaded -> unload(context, loaded));
    try {
      return new GpuKernel(context, architecture, name, library, binary);
    } catch (BackendException e) {
      Cleanup.after(e, () -> unload(context, library));
      throw e;
    }
  }

  @Override
  public Optional<List<Integer>> parameterBytes() {
    return parameterBytes;
  }

  @Override
  public void check(Shape shape) {
    Extent block = shape.block();
    long alongX = (long) shape.grid().x() * block.x();
    if (alongX > maxThreadsAlongX) {
      throw new IllegalArgumentException(
          "The kernel %s would have %d threads along x, but this GPU runs at most %d. Work on fewer rows at a time."
              .formatted(name, alongX, maxThreadsAlongX));
    }
    if ((double) block.x() * block.y() * block.z() > maxThreads
        || block.z() > MAX_BLOCK_Z
        || Math.max(shape.grid().y(), shape.grid().z()) > MAX_GRID_Y_AND_Z
        || shape.sharedBytes() < 0
        || shape.sharedBytes() > maxSharedBytes) {
      throw new IllegalArgumentException(
          "The kernel %s cannot run as %s blocks of %s threads with %d bytes of shared memory. A block can have %d threads, up to %d along z, and %d bytes; a grid can have %d blocks along y and z."
              .formatted(
                  name,
                  shape.grid(),
                  block,
                  shape.sharedBytes(),
                  maxThreads,
                  MAX_BLOCK_Z,
                  maxSharedBytes,
                  MAX_GRID_Y_AND_Z));
    }
  }

  @Override
  public void launch(BackendStream stream, Shape shape, long[] arguments) {
    ((GpuStream) stream)
        .submit(
            "cuLaunchKernel",
            () ->
                context
                    .libraries()
                    .cuda()
                    .cuLaunchKernel(kernel, shape, stream.address(), arguments));
  }

  @Override
  public void unload() {
    unload(context, library);
  }

  private static void unload(GpuContext context, long library) {
    GpuLibraries libraries = context.libraries();
    context.release(
        () -> libraries.checkCuda(libraries.cuda().cuLibraryUnload(library), "cuLibraryUnload"));
  }

  private Optional<List<Integer>> askForParameters() {
    if (!context.libraries().reportsParameters()) {
      return Optional.empty();
    }
    List<Integer> sizes = new ArrayList<>();
    context.call("cuKernelGetParamInfo", () -> readParameters(sizes));
    return Optional.of(sizes);
  }

  private int readParameters(List<Integer> sizes) {
    long[] size = new long[1];
    while (true) {
      int result = context.libraries().cuda().cuKernelGetParamInfo(size, kernel, sizes.size());
      if (result != CudaApi.SUCCESS) {
        return result == CudaApi.INVALID_VALUE ? CudaApi.SUCCESS : result;
      }
      sizes.add((int) size[0]);
    }
  }

  private long attribute(int attribute) {
    return context.get(
        "cuKernelGetAttribute",
        out ->
            context
                .libraries()
                .cuda()
                .cuKernelGetAttribute(out, attribute, kernel, context.device()));
  }
}
