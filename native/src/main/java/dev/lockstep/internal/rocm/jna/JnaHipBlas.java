package dev.lockstep.internal.rocm.jna;

import dev.lockstep.internal.gpu.api.BlasApi;
import dev.lockstep.internal.gpu.api.BlasApi.Scalars;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.math.Operand;

/** {@link BlasApi} over hipBLAS. */
public final class JnaHipBlas implements BlasApi {
  private final HipBlas library;
  private final long[] handle = new long[1];

  public JnaHipBlas(HipBlas library) {
    this.library = library;
  }

  @Override
  public void create(long stream) {
    check(library.hipblasCreate(handle), "hipblasCreate");
    check(library.hipblasSetStream(handle[0], stream), "hipblasSetStream");
    // Atomic sums have no fixed order, so the bits would not repeat.
    check(
        library.hipblasSetAtomicsMode(handle[0], HipBlas.HIPBLAS_ATOMICS_NOT_ALLOWED),
        "hipblasSetAtomicsMode");
  }

  @Override
  public void gemm(Scalars scalars, int m, int n, int k, Operand a, Operand b, Operand c) {
    check(
        scalars.doubles()
            ? library.hipblasDgemm(
                handle[0],
                op(a),
                op(b),
                m,
                n,
                k,
                scalars.alpha(),
                a.address(),
                a.stride(),
                b.address(),
                b.stride(),
                scalars.beta(),
                c.address(),
                c.stride())
            : library.hipblasSgemm(
                handle[0],
                op(a),
                op(b),
                m,
                n,
                k,
                scalars.alpha(),
                a.address(),
                a.stride(),
                b.address(),
                b.stride(),
                scalars.beta(),
                c.address(),
                c.stride()),
        "hipBLAS's gemm");
  }

  @Override
  public void gemv(Scalars scalars, int m, int n, Operand a, Operand x, Operand y) {
    check(
        scalars.doubles()
            ? library.hipblasDgemv(
                handle[0],
                op(a),
                m,
                n,
                scalars.alpha(),
                a.address(),
                a.stride(),
                x.address(),
                x.stride(),
                scalars.beta(),
                y.address(),
                y.stride())
            : library.hipblasSgemv(
                handle[0],
                op(a),
                m,
                n,
                scalars.alpha(),
                a.address(),
                a.stride(),
                x.address(),
                x.stride(),
                scalars.beta(),
                y.address(),
                y.stride()),
        "hipBLAS's gemv");
  }

  @Override
  public void syrk(Scalars scalars, boolean upper, int n, int k, Operand a, Operand c) {
    check(
        scalars.doubles()
            ? library.hipblasDsyrk(
                handle[0],
                half(upper),
                op(a),
                n,
                k,
                scalars.alpha(),
                a.address(),
                a.stride(),
                scalars.beta(),
                c.address(),
                c.stride())
            : library.hipblasSsyrk(
                handle[0],
                half(upper),
                op(a),
                n,
                k,
                scalars.alpha(),
                a.address(),
                a.stride(),
                scalars.beta(),
                c.address(),
                c.stride()),
        "hipBLAS's syrk");
  }

  @Override
  public void trsm(
      Scalars scalars, boolean left, boolean upper, int m, int n, Operand a, Operand b) {
    int side = left ? HipBlas.HIPBLAS_SIDE_LEFT : HipBlas.HIPBLAS_SIDE_RIGHT;
    int diagonal = HipBlas.HIPBLAS_DIAG_NON_UNIT;
    check(
        scalars.doubles()
            ? library.hipblasDtrsm(
                handle[0],
                side,
                half(upper),
                op(a),
                diagonal,
                m,
                n,
                scalars.alpha(),
                a.address(),
                a.stride(),
                b.address(),
                b.stride())
            : library.hipblasStrsm(
                handle[0],
                side,
                half(upper),
                op(a),
                diagonal,
                m,
                n,
                scalars.alpha(),
                a.address(),
                a.stride(),
                b.address(),
                b.stride()),
        "hipBLAS's trsm");
  }

  @Override
  public void destroy() {
    if (handle[0] != 0) {
      check(library.hipblasDestroy(handle[0]), "hipblasDestroy");
    }
  }

  private static int op(Operand matrix) {
    return matrix.transposes() ? HipBlas.HIPBLAS_OP_T : HipBlas.HIPBLAS_OP_N;
  }

  private static int half(boolean upper) {
    return upper ? HipBlas.HIPBLAS_FILL_MODE_UPPER : HipBlas.HIPBLAS_FILL_MODE_LOWER;
  }

  private void check(int status, String call) {
    if (status != HipBlas.HIPBLAS_STATUS_SUCCESS) {
      throw new BackendException(
          "%s returned %d (%s).".formatted(call, status, library.hipblasStatusToString(status)));
    }
  }
}
