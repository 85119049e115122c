package dev.lockstep.internal.spi;

/**
 * A vendor's BLAS, under the rules of {@link DeviceDriver}. Matrices are float64 and column-major,
 * with no gaps. Each call takes a sequence number on the stream of the collectives.
 */
public interface DeviceBlas {
  /** Sets C (m by n) to A (m by k) times B (k by n). */
  void multiply(int m, int n, int k, long a, long b, long c);

  /** Adds A (m by k) times the transpose of B (n by k) to C (m by n). */
  void addProduct(int m, int n, int k, long a, long b, long c);

  /** Adds A (n by k) times its transpose to the upper triangle of C. */
  void addGram(int n, int k, long a, long c);

  /** Replaces A (n by k) with the inverse of U's transpose times A. U is upper triangular. */
  void solve(int n, int k, long u, long a);

  /** Releases the library's handle. No call may be pending. */
  void close();
}
