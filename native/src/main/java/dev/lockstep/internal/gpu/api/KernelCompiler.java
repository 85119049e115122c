package dev.lockstep.internal.gpu.api;

import dev.lockstep.internal.spi.KernelSource;

/** Turns CUDA C++ into machine code. Thread safe. */
public interface KernelCompiler {
  /** {@code symbol} is the kernel's name in the image. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Binary(byte[] image, String symbol) {}

  /**
   * Compiles for a compute capability, such as 90.
   *
   * @throws IllegalArgumentException if the source or an option is at fault
   */
  Binary compile(KernelSource source, int capability);
}
