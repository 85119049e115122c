package dev.lockstep.internal.spi;

import dev.lockstep.internal.spi.math.Dense;

/**
 * A vendor's BLAS, under the rules of {@link DeviceDriver} and with the meanings of {@link
 * DeviceMath}. Each call takes a sequence number on the main stream.
 */
public interface DeviceBlas {
  void gemm(double alpha, Dense a, Dense b, double beta, Dense c);

  void syrk(double alpha, Dense a, double beta, Dense c);

  void trsm(Dense triangle, boolean upper, Dense b);

  /** Releases the library's handle. No call may be pending. */
  void close();
}
