package dev.lockstep.internal.gpu.math;

import dev.lockstep.ElementType;
import dev.lockstep.internal.gpu.api.BlasApi;
import dev.lockstep.internal.gpu.api.BlasApi.Operand;
import dev.lockstep.internal.gpu.api.BlasApi.Scalars;
import dev.lockstep.internal.gpu.runtime.GpuContext;
import dev.lockstep.internal.gpu.runtime.GpuStream;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceBlas;
import dev.lockstep.internal.spi.math.Dense;
import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.OffHeap;
import java.util.function.Consumer;

/**
 * {@link DeviceBlas} over a vendor's BLAS. It queues its work on one GPU stream.
 *
 * <p>That BLAS is column-major, so it sees a transposed {@link Dense} as it is, and any other as
 * its transpose.
 */
public final class GpuBlas implements DeviceBlas {
  private final GpuContext context;
  private final GpuStream stream;
  private final BlasApi blas;

  /** Alpha and beta, which BLAS reads during the call. */
  private final long scalars = OffHeap.allocate(2L * Double.BYTES);

  public GpuBlas(GpuContext context, GpuStream stream, BlasApi blas) {
    this.context = context;
    this.stream = stream;
    this.blas = blas;
    try {
      context.run(() -> blas.create(stream.address()));
    } catch (BackendException e) {
      Cleanup.after(e, this::close);
      throw e;
    }
  }

  @Override
  public void gemm(double alpha, Dense a, Dense b, double beta, Dense c) {
    if (c.columns() == 1) {
      submit(
          c,
          alpha,
          beta,
          given ->
              blas.gemv(
                  given, a.stored().columns(), a.stored().rows(), matrix(a), vector(b), vector(c)));
    } else if (c.rows() == 1 || !c.transposed()) {
      gemm(alpha, b.transpose(), a.transpose(), beta, c.transpose());
    } else {
      submit(
          c,
          alpha,
          beta,
          given ->
              blas.gemm(
                  given, c.rows(), c.columns(), a.columns(), matrix(a), matrix(b), matrix(c)));
    }
  }

  @Override
  public void syrk(double alpha, Dense a, double beta, Dense c) {
    submit(
        c,
        alpha,
        beta,
        given -> blas.syrk(given, c.transposed(), a.rows(), a.columns(), matrix(a), matrix(c)));
  }

  @Override
  public void trsm(Dense a, boolean upper, Dense b) {
    Operand triangle = matrix(b.transposed() ? a : a.transpose());
    submit(
        b,
        1,
        0,
        given ->
            blas.trsm(
                given,
                b.transposed(),
                upper == a.transposed(),
                b.stored().columns(),
                b.stored().rows(),
                triangle,
                matrix(b)));
  }

  @Override
  public void close() {
    Cleanup.all(() -> context.release(blas::destroy), () -> OffHeap.free(scalars));
  }

  /** Queues the call for the target's type. */
  private void submit(Dense target, double alpha, double beta, Consumer<Scalars> call) {
    Scalars given =
        new Scalars(target.type() == ElementType.FLOAT64, scalars, scalars + Double.BYTES);
    if (given.doubles()) {
      OffHeap.putDouble(given.alpha(), alpha);
      OffHeap.putDouble(given.beta(), beta);
    } else {
      OffHeap.putFloat(given.alpha(), (float) alpha);
      OffHeap.putFloat(given.beta(), (float) beta);
    }
    stream.submit(() -> call.accept(given));
  }

  private static Operand matrix(Dense matrix) {
    return new Operand(matrix.address(), matrix.stride(), !matrix.transposed());
  }

  private static Operand vector(Dense column) {
    return new Operand(column.address(), column.transposed() ? 1 : column.stride(), false);
  }
}
