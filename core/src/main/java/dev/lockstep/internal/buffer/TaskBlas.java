package dev.lockstep.internal.buffer;

import dev.lockstep.Device;
import dev.lockstep.DeviceView;
import dev.lockstep.Matrix;

/** Products of column-major matrices. */
public final class TaskBlas {
  public TaskBlas(Device device) {}

  public void multiply(int m, int n, int k, DeviceView a, DeviceView b, DeviceView c) {
    matrix(c, m, n).gemm(matrix(a, m, k), matrix(b, k, n));
  }

  public void addProduct(int m, int n, int k, DeviceView a, DeviceView b, DeviceView c) {
    matrix(c, m, n).gemm(1, matrix(a, m, k), matrix(b, n, k).transpose(), 1);
  }

  public void addGram(int n, int k, DeviceView a, DeviceView c) {
    matrix(c, n, n).syrk(1, matrix(a, n, k), 1);
  }

  public void solve(int n, int k, DeviceView u, DeviceView a) {
    matrix(a, n, k).trsm(matrix(u, n, n).transpose(), false);
  }

  private static Matrix matrix(DeviceView view, int rows, int columns) {
    return view.view(0, (long) rows * columns)
        .asMatrix(/* rows= */ columns, /* columns= */ rows)
        .transpose();
  }
}
