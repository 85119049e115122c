package dev.lockstep.internal.gpu.api;

import dev.lockstep.internal.spi.KernelSource;
import java.util.List;
import java.util.Optional;

/** Turns CUDA C++ into machine code. Thread safe. */
public interface KernelCompiler {
  /**
   * A compiled kernel.
   *
   * @param symbol its name in the image
   * @param parameterBytes empty where only the GPU's driver can tell
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Binary(byte[] image, String symbol, Optional<List<Integer>> parameterBytes) {}

  /**
   * Compiles with the macros of {@link Architecture#warpOptions}.
   *
   * @throws IllegalArgumentException if the source or an option is at fault
   */
  Binary compile(KernelSource source, Architecture architecture);
}
