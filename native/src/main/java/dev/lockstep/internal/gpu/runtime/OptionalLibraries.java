package dev.lockstep.internal.gpu.runtime;

import dev.lockstep.internal.gpu.api.BlasApi;
import dev.lockstep.internal.gpu.api.KernelCompiler;
import dev.lockstep.internal.gpu.api.ProfilerRanges;
import java.util.function.Function;

/**
 * The libraries that most jobs do not need: the kernel compiler, BLAS and the profiler's ranges.
 * Each loads when it is first asked for. Thread safe.
 */
public interface OptionalLibraries {
  KernelCompiler compiler();

  /** Loads BLAS, and returns what makes a handle of it. */
  Function<GpuLibraries, BlasApi> blas();

  /** Returns NVTX, or ranges that do nothing if the host lacks it. */
  ProfilerRanges ranges();
}
