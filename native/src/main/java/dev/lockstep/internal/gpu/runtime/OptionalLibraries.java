package dev.lockstep.internal.gpu.runtime;

import dev.lockstep.internal.gpu.api.KernelCompiler;
import dev.lockstep.internal.gpu.api.ProfilerRanges;
import dev.lockstep.internal.spi.DeviceBlas;
import java.util.function.BiFunction;

/**
 * The libraries that most jobs do not need: the kernel compiler, BLAS and the profiler's ranges.
 * Each loads when it is first asked for. Thread safe.
 */
public interface OptionalLibraries {
  KernelCompiler compiler();

  /** Returns the step that opens BLAS on a stream. */
  BiFunction<GpuContext, GpuStream, DeviceBlas> blas();

  /** Returns NVTX, or ranges that do nothing if the host lacks it. */
  ProfilerRanges ranges();
}
