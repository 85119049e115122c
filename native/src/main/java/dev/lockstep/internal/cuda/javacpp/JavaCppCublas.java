package dev.lockstep.internal.cuda.javacpp;

import static org.bytedeco.cuda.global.cublas.CUBLAS_DIAG_NON_UNIT;
import static org.bytedeco.cuda.global.cublas.CUBLAS_FILL_MODE_UPPER;
import static org.bytedeco.cuda.global.cublas.CUBLAS_OP_N;
import static org.bytedeco.cuda.global.cublas.CUBLAS_OP_T;
import static org.bytedeco.cuda.global.cublas.CUBLAS_SIDE_LEFT;

import dev.lockstep.internal.gpu.runtime.GpuContext;
import dev.lockstep.internal.gpu.runtime.GpuStream;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.DeviceBlas;
import dev.lockstep.internal.util.Cleanup;
import java.util.function.IntSupplier;
import org.bytedeco.cuda.cublas.cublasContext;
import org.bytedeco.cuda.global.cublas;
import org.bytedeco.javacpp.DoublePointer;

/** {@link DeviceBlas} over JavaCPP's presets for cuBLAS. It queues its work on one GPU stream. */
public final class JavaCppCublas implements DeviceBlas {
  private final GpuContext context;
  private final GpuStream stream;
  private final cublasContext handle = new cublasContext();
  private final DoublePointer zero = new DoublePointer(new double[] {0});
  private final DoublePointer one = new DoublePointer(new double[] {1});

  public JavaCppCublas(GpuContext context, GpuStream stream) {
    this.context = context;
    this.stream = stream;
    context.run(() -> check(cublas.cublasCreate_v2(handle), "cublasCreate"));
    try {
      context.run(
          () ->
              check(
                  cublas.cublasSetStream_v2(handle, JavaCppCuda.stream(stream.address())),
                  "cublasSetStream"));
    } catch (BackendException e) {
      Cleanup.after(e, this::close);
      throw e;
    }
  }

  @Override
  public void multiply(int m, int n, int k, long a, long b, long c) {
    submit(
        "cublasDgemm",
        () ->
            cublas.cublasDgemm_v2(
                handle,
                CUBLAS_OP_N,
                CUBLAS_OP_N,
                m,
                n,
                k,
                one,
                at(a),
                m,
                at(b),
                k,
                zero,
                at(c),
                m));
  }

  @Override
  public void addProduct(int m, int n, int k, long a, long b, long c) {
    submit(
        "cublasDgemm",
        () ->
            cublas.cublasDgemm_v2(
                handle, CUBLAS_OP_N, CUBLAS_OP_T, m, n, k, one, at(a), m, at(b), n, one, at(c), m));
  }

  @Override
  public void addGram(int n, int k, long a, long c) {
    submit(
        "cublasDsyrk",
        () ->
            cublas.cublasDsyrk_v2(
                handle, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, n, k, one, at(a), n, one, at(c), n));
  }

  @Override
  public void solve(int n, int k, long u, long a) {
    submit(
        "cublasDtrsm",
        () ->
            cublas.cublasDtrsm_v2(
                handle,
                CUBLAS_SIDE_LEFT,
                CUBLAS_FILL_MODE_UPPER,
                CUBLAS_OP_T,
                CUBLAS_DIAG_NON_UNIT,
                n,
                k,
                one,
                at(u),
                n,
                at(a),
                n));
  }

  @Override
  public void close() {
    context.release(() -> check(cublas.cublasDestroy_v2(handle), "cublasDestroy"));
  }

  private void submit(String name, IntSupplier call) {
    stream.submit(() -> check(call.getAsInt(), name));
  }

  private static DoublePointer at(long address) {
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
