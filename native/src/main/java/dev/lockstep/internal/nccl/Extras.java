package dev.lockstep.internal.nccl;

import dev.lockstep.internal.spi.DeviceBlas;
import java.util.function.BiFunction;

/** The libraries that most jobs do without. Each loads when it is first asked for. Thread safe. */
interface Extras {
  KernelCompiler compiler();

  /** Returns the step that opens BLAS on a stream. */
  BiFunction<GpuContext, GpuStream, DeviceBlas> blas();

  /** Returns NVTX, or ranges that do nothing if the host lacks it. */
  Ranges ranges();
}
