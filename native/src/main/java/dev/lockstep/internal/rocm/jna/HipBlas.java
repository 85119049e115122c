package dev.lockstep.internal.rocm.jna;

import com.sun.jna.Library;

/** The functions of {@code hipblas.h} that Lockstep calls. */
public interface HipBlas extends Library {
  int HIPBLAS_STATUS_SUCCESS = 0;
  int HIPBLAS_ATOMICS_NOT_ALLOWED = 0;
  int HIPBLAS_OP_N = 111;
  int HIPBLAS_OP_T = 112;
  int HIPBLAS_FILL_MODE_UPPER = 121;
  int HIPBLAS_FILL_MODE_LOWER = 122;
  int HIPBLAS_DIAG_NON_UNIT = 131;
  int HIPBLAS_SIDE_LEFT = 141;
  int HIPBLAS_SIDE_RIGHT = 142;

  String hipblasStatusToString(int status);

  int hipblasCreate(long[] handle);

  int hipblasSetStream(long handle, long stream);

  int hipblasSetAtomicsMode(long handle, int mode);

  int hipblasDestroy(long handle);

  int hipblasSgemm(
      long handle,
      int opA,
      int opB,
      int m,
      int n,
      int k,
      long alpha,
      long a,
      int lda,
      long b,
      int ldb,
      long beta,
      long c,
      int ldc);

  int hipblasDgemm(
      long handle,
      int opA,
      int opB,
      int m,
      int n,
      int k,
      long alpha,
      long a,
      int lda,
      long b,
      int ldb,
      long beta,
      long c,
      int ldc);

  int hipblasSgemv(
      long handle,
      int op,
      int m,
      int n,
      long alpha,
      long a,
      int lda,
      long x,
      int incx,
      long beta,
      long y,
      int incy);

  int hipblasDgemv(
      long handle,
      int op,
      int m,
      int n,
      long alpha,
      long a,
      int lda,
      long x,
      int incx,
      long beta,
      long y,
      int incy);

  int hipblasSsyrk(
      long handle,
      int half,
      int op,
      int n,
      int k,
      long alpha,
      long a,
      int lda,
      long beta,
      long c,
      int ldc);

  int hipblasDsyrk(
      long handle,
      int half,
      int op,
      int n,
      int k,
      long alpha,
      long a,
      int lda,
      long beta,
      long c,
      int ldc);

  int hipblasStrsm(
      long handle,
      int side,
      int half,
      int op,
      int diagonal,
      int m,
      int n,
      long alpha,
      long a,
      int lda,
      long b,
      int ldb);

  int hipblasDtrsm(
      long handle,
      int side,
      int half,
      int op,
      int diagonal,
      int m,
      int n,
      long alpha,
      long a,
      int lda,
      long b,
      int ldb);
}
