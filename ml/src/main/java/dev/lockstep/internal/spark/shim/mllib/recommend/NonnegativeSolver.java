package dev.lockstep.internal.spark.shim.mllib.recommend;

import org.apache.spark.mllib.optimization.NNLS;

/**
 * MLlib's solver of least squares without negative coefficients, which is private to it. Not thread
 * safe.
 */
public final class NonnegativeSolver {
  private final NNLS.Workspace workspace;

  public NonnegativeSolver(int size) {
    this.workspace = NNLS.createWorkspace(size);
  }

  /** Takes the normal equations, with both triangles. */
  public double[] solve(double[] gram, double[] moment) {
    return NNLS.solve(gram, moment, workspace);
  }
}
