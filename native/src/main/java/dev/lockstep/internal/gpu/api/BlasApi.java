package dev.lockstep.internal.gpu.api;

/**
 * One handle of a vendor's BLAS, which is column-major. Its stream's context must be current in
 * every call. Each call queues its work, and throws {@code BackendException} if it cannot. Not
 * thread safe.
 */
public interface BlasApi {
  /** A matrix or a vector. {@code stride} is between its columns, or a vector's elements. */
  record Operand(long address, int stride, boolean transposes) {}

  /** The addresses in the host's memory of alpha and beta, and whether all reals are doubles. */
  record Scalars(boolean doubles, long alpha, long beta) {}

  /** Makes the handle. {@link #destroy} must follow even if this fails. */
  void create(long stream);

  void gemm(Scalars scalars, int m, int n, int k, Operand a, Operand b, Operand c);

  void gemv(Scalars scalars, int m, int n, Operand a, Operand x, Operand y);

  void syrk(Scalars scalars, boolean upper, int n, int k, Operand a, Operand c);

  /** The diagonal of {@code a} is read. */
  void trsm(Scalars scalars, boolean left, boolean upper, int m, int n, Operand a, Operand b);

  void destroy();
}
