package dev.lockstep.internal.cuda.javacpp;

import static org.bytedeco.cuda.global.cublas.CUBLAS_DIAG_NON_UNIT;
import static org.bytedeco.cuda.global.cublas.CUBLAS_FILL_MODE_LOWER;
import static org.bytedeco.cuda.global.cublas.CUBLAS_FILL_MODE_UPPER;
import static org.bytedeco.cuda.global.cublas.CUBLAS_OP_N;
import static org.bytedeco.cuda.global.cublas.CUBLAS_OP_T;
import static org.bytedeco.cuda.global.cublas.CUBLAS_SIDE_LEFT;
import static org.bytedeco.cuda.global.cublas.CUBLAS_SIDE_RIGHT;

import dev.lockstep.ElementType;
import dev.lockstep.internal.gpu.runtime.GpuContext;
import dev.lockstep.internal.gpu.runtime.GpuStream;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceBlas;
import dev.lockstep.internal.spi.math.Dense;
import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.OffHeap;
import java.util.function.IntSupplier;
import org.bytedeco.cuda.cublas.cublasContext;
import org.bytedeco.cuda.global.cublas;
import org.bytedeco.cuda.global.cudart;
import org.bytedeco.javacpp.DoublePointer;
import org.bytedeco.javacpp.FloatPointer;

/**
 * {@link DeviceBlas} over JavaCPP's presets for cuBLAS. It queues its work on one GPU stream.
 *
 * <p>cuBLAS is column-major, so it sees a transposed {@link Dense} as it is, and any other as its
 * transpose.
 */
public final class JavaCppCublas implements DeviceBlas {
  /**
   * What NVIDIA recommends for its largest GPUs. Without a workspace, cuBLAS would allocate inside
   * a graph.
   */
  private static final long WORKSPACE_BYTES = 32 << 20;

  private final GpuContext context;
  private final GpuStream stream;
  private final cublasContext handle = new cublasContext();
  private final long[] workspace = new long[1];

  // cuBLAS reads these during the call.
  private final DoublePointer alpha64 = new DoublePointer(1L);
  private final DoublePointer beta64 = new DoublePointer(1L);
  private final FloatPointer alpha32 = new FloatPointer(1L);
  private final FloatPointer beta32 = new FloatPointer(1L);

  public JavaCppCublas(GpuContext context, GpuStream stream) {
    this.context = context;
    this.stream = stream;
    context.run(() -> check(cublas.cublasCreate_v2(handle), "cublasCreate"));
    try {
      context.call("cuMemAlloc", () -> cudart.cuMemAlloc(workspace, WORKSPACE_BYTES));
      context.run(
          () -> {
            check(
                cublas.cublasSetStream_v2(handle, JavaCppCuda.stream(stream.address())),
                "cublasSetStream");
            check(
                cublas.cublasSetWorkspace_v2(handle, new RawPointer(workspace[0]), WORKSPACE_BYTES),
                "cublasSetWorkspace");
          });
    } catch (BackendException e) {
      Cleanup.after(e, this::close);
      throw e;
    }
  }

  @Override
  public void gemm(double alpha, Dense a, Dense b, double beta, Dense c) {
    if (c.columns() == 1) {
      gemv(alpha, a, b, beta, c);
    } else if (c.rows() == 1) {
      gemv(alpha, b.transpose(), a.transpose(), beta, c.transpose());
    } else if (!c.transposed()) {
      gemm(alpha, b.transpose(), a.transpose(), beta, c.transpose());
    } else {
      int m = c.rows();
      int n = c.columns();
      int k = a.columns();
      submit(
          "cuBLAS's gemm",
          c,
          alpha,
          beta,
          () ->
              cublas.cublasSgemm_v2(
                  handle,
                  op(a),
                  op(b),
                  m,
                  n,
                  k,
                  alpha32,
                  floats(a),
                  a.stride(),
                  floats(b),
                  b.stride(),
                  beta32,
                  floats(c),
                  c.stride()),
          () ->
              cublas.cublasDgemm_v2(
                  handle,
                  op(a),
                  op(b),
                  m,
                  n,
                  k,
                  alpha64,
                  doubles(a),
                  a.stride(),
                  doubles(b),
                  b.stride(),
                  beta64,
                  doubles(c),
                  c.stride()));
    }
  }

  @Override
  public void syrk(double alpha, Dense a, double beta, Dense c) {
    int half = half(c, true);
    int n = a.rows();
    int k = a.columns();
    submit(
        "cuBLAS's syrk",
        c,
        alpha,
        beta,
        () ->
            cublas.cublasSsyrk_v2(
                handle,
                half,
                op(a),
                n,
                k,
                alpha32,
                floats(a),
                a.stride(),
                beta32,
                floats(c),
                c.stride()),
        () ->
            cublas.cublasDsyrk_v2(
                handle,
                half,
                op(a),
                n,
                k,
                alpha64,
                doubles(a),
                a.stride(),
                beta64,
                doubles(c),
                c.stride()));
  }

  @Override
  public void trsm(Dense a, boolean upper, Dense b) {
    int side = b.transposed() ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
    int half = half(a, upper);
    int op = op(b.transposed() ? a : a.transpose());
    int m = b.stored().columns();
    int n = b.stored().rows();
    submit(
        "cuBLAS's trsm",
        b,
        1,
        0,
        () ->
            cublas.cublasStrsm_v2(
                handle,
                side,
                half,
                op,
                CUBLAS_DIAG_NON_UNIT,
                m,
                n,
                alpha32,
                floats(a),
                a.stride(),
                floats(b),
                b.stride()),
        () ->
            cublas.cublasDtrsm_v2(
                handle,
                side,
                half,
                op,
                CUBLAS_DIAG_NON_UNIT,
                m,
                n,
                alpha64,
                doubles(a),
                a.stride(),
                doubles(b),
                b.stride()));
  }

  @Override
  public void close() {
    context.release(
        () ->
            Cleanup.all(
                () -> check(cublas.cublasDestroy_v2(handle), "cublasDestroy"),
                () -> context.libraries().checkCuda(cudart.cuMemFree(workspace[0]), "cuMemFree")));
  }

  private void gemv(double alpha, Dense a, Dense x, double beta, Dense y) {
    int m = a.stored().columns();
    int n = a.stored().rows();
    int xStep = x.transposed() ? 1 : x.stride();
    int yStep = y.transposed() ? 1 : y.stride();
    submit(
        "cuBLAS's gemv",
        y,
        alpha,
        beta,
        () ->
            cublas.cublasSgemv_v2(
                handle,
                op(a),
                m,
                n,
                alpha32,
                floats(a),
                a.stride(),
                floats(x),
                xStep,
                beta32,
                floats(y),
                yStep),
        () ->
            cublas.cublasDgemv_v2(
                handle,
                op(a),
                m,
                n,
                alpha64,
                doubles(a),
                a.stride(),
                doubles(x),
                xStep,
                beta64,
                doubles(y),
                yStep));
  }

  /** Queues the call for the target's type. */
  private void submit(
      String name,
      Dense target,
      double alpha,
      double beta,
      IntSupplier call32,
      IntSupplier call64) {
    OffHeap.putDouble(alpha64.address(), alpha);
    OffHeap.putDouble(beta64.address(), beta);
    OffHeap.putFloat(alpha32.address(), (float) alpha);
    OffHeap.putFloat(beta32.address(), (float) beta);
    IntSupplier call = target.type() == ElementType.FLOAT32 ? call32 : call64;
    stream.submit(() -> check(call.getAsInt(), name));
  }

  private static int op(Dense matrix) {
    return matrix.transposed() ? CUBLAS_OP_N : CUBLAS_OP_T;
  }

  private static int half(Dense matrix, boolean upper) {
    return upper == matrix.transposed() ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
  }

  private static FloatPointer floats(Dense matrix) {
    return new FloatPointer(new RawPointer(matrix.address()));
  }

  private static DoublePointer doubles(Dense matrix) {
    return new DoublePointer(new RawPointer(matrix.address()));
  }

  private static void check(int status, String call) {
    if (status != cublas.CUBLAS_STATUS_SUCCESS) {
      throw new BackendException(
          "%s returned %d (%s)."
              .formatted(call, status, cublas.cublasGetStatusString(status).getString()));
    }
  }
}
