package dev.lockstep.internal.cuda.javacpp;

import dev.lockstep.internal.gpu.api.BlasApi;
import dev.lockstep.internal.gpu.api.BlasApi.Scalars;
import dev.lockstep.internal.gpu.runtime.GpuLibraries;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.math.Operand;
import dev.lockstep.internal.util.Cleanup;
import org.bytedeco.cuda.cublas.cublasContext;
import org.bytedeco.cuda.global.cublas;
import org.bytedeco.cuda.global.cudart;
import org.bytedeco.javacpp.DoublePointer;
import org.bytedeco.javacpp.FloatPointer;

/** {@link BlasApi} over JavaCPP's presets for cuBLAS. */
public final class JavaCppCublas implements BlasApi {
  /**
   * What NVIDIA recommends for its largest GPUs. Without a workspace, cuBLAS would allocate inside
   * a graph.
   */
  private static final long WORKSPACE_BYTES = 32 << 20;

  private final GpuLibraries libraries;
  private final cublasContext handle = new cublasContext();
  private final long[] workspace = new long[1];

  public JavaCppCublas(GpuLibraries libraries) {
    this.libraries = libraries;
  }

  @Override
  public void create(long stream) {
    check(cublas.cublasCreate_v2(handle), "cublasCreate");
    libraries.checkCuda(cudart.cuMemAlloc(workspace, WORKSPACE_BYTES), "cuMemAlloc");
    check(cublas.cublasSetStream_v2(handle, JavaCppCuda.stream(stream)), "cublasSetStream");
    check(
        cublas.cublasSetWorkspace_v2(handle, new RawPointer(workspace[0]), WORKSPACE_BYTES),
        "cublasSetWorkspace");
  }

  @Override
  public void gemm(Scalars scalars, int m, int n, int k, Operand a, Operand b, Operand c) {
    check(
        scalars.doubles()
            ? cublas.cublasDgemm_v2(
                handle,
                op(a),
                op(b),
                m,
                n,
                k,
                doubles(scalars.alpha()),
                doubles(a.address()),
                a.stride(),
                doubles(b.address()),
                b.stride(),
                doubles(scalars.beta()),
                doubles(c.address()),
                c.stride())
            : cublas.cublasSgemm_v2(
                handle,
                op(a),
                op(b),
                m,
                n,
                k,
                floats(scalars.alpha()),
                floats(a.address()),
                a.stride(),
                floats(b.address()),
                b.stride(),
                floats(scalars.beta()),
                floats(c.address()),
                c.stride()),
        "cuBLAS's gemm");
  }

  @Override
  public void gemv(Scalars scalars, int m, int n, Operand a, Operand x, Operand y) {
    check(
        scalars.doubles()
            ? cublas.cublasDgemv_v2(
                handle,
                op(a),
                m,
                n,
                doubles(scalars.alpha()),
                doubles(a.address()),
                a.stride(),
                doubles(x.address()),
                x.stride(),
                doubles(scalars.beta()),
                doubles(y.address()),
                y.stride())
            : cublas.cublasSgemv_v2(
                handle,
                op(a),
                m,
                n,
                floats(scalars.alpha()),
                floats(a.address()),
                a.stride(),
                floats(x.address()),
                x.stride(),
                floats(scalars.beta()),
                floats(y.address()),
                y.stride()),
        "cuBLAS's gemv");
  }

  @Override
  public void syrk(Scalars scalars, boolean upper, int n, int k, Operand a, Operand c) {
    check(
        scalars.doubles()
            ? cublas.cublasDsyrk_v2(
                handle,
                half(upper),
                op(a),
                n,
                k,
                doubles(scalars.alpha()),
                doubles(a.address()),
                a.stride(),
                doubles(scalars.beta()),
                doubles(c.address()),
                c.stride())
            : cublas.cublasSsyrk_v2(
                handle,
                half(upper),
                op(a),
                n,
                k,
                floats(scalars.alpha()),
                floats(a.address()),
                a.stride(),
                floats(scalars.beta()),
                floats(c.address()),
                c.stride()),
        "cuBLAS's syrk");
  }

  @Override
  public void trsm(
      Scalars scalars, boolean left, boolean upper, int m, int n, Operand a, Operand b) {
    int side = left ? cublas.CUBLAS_SIDE_LEFT : cublas.CUBLAS_SIDE_RIGHT;
    int diagonal = cublas.CUBLAS_DIAG_NON_UNIT;
    check(
        scalars.doubles()
            ? cublas.cublasDtrsm_v2(
                handle,
                side,
                half(upper),
                op(a),
                diagonal,
                m,
                n,
                doubles(scalars.alpha()),
                doubles(a.address()),
                a.stride(),
                doubles(b.address()),
                b.stride())
            : cublas.cublasStrsm_v2(
                handle,
                side,
                half(upper),
                op(a),
                diagonal,
                m,
                n,
                floats(scalars.alpha()),
                floats(a.address()),
                a.stride(),
                floats(b.address()),
                b.stride()),
        "cuBLAS's trsm");
  }

  @Override
  public void destroy() {
    if (!handle.isNull()) {
      Cleanup.all(
          () -> check(cublas.cublasDestroy_v2(handle), "cublasDestroy"),
          () -> libraries.checkCuda(cudart.cuMemFree(workspace[0]), "cuMemFree"));
    }
  }

  private static int op(Operand matrix) {
    return matrix.transposes() ? cublas.CUBLAS_OP_T : cublas.CUBLAS_OP_N;
  }

  private static int half(boolean upper) {
    return upper ? cublas.CUBLAS_FILL_MODE_UPPER : cublas.CUBLAS_FILL_MODE_LOWER;
  }

  private static FloatPointer floats(long address) {
    return new FloatPointer(new RawPointer(address));
  }

  private static DoublePointer doubles(long address) {
    return new DoublePointer(new RawPointer(address));
  }

  private static void check(int status, String call) {
    if (status != cublas.CUBLAS_STATUS_SUCCESS) {
      throw new BackendException(
          "%s returned %d (%s)."
              .formatted(call, status, cublas.cublasGetStatusString(status).getString()));
    }
  }
}
