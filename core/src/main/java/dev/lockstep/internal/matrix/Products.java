package dev.lockstep.internal.matrix;

import dev.lockstep.ElementType;
import dev.lockstep.internal.spi.DeviceMath;
import dev.lockstep.internal.spi.math.Dense;
import dev.lockstep.internal.spi.math.Sparse;

/** The checks of products and solves, and the cases that need no backend's BLAS. */
final class Products {
  private Products() {}

  static void gemm(
      String call, double alpha, TaskMatrix a, TaskMatrix b, double beta, TaskMatrix c) {
    Dense target = check(call, a, b, c);
    if (a.isSparse() && b.isSparse()) {
      throw new IllegalArgumentException(
          "%s can have one sparse factor, but got a %s and a %s. Copy one to a dense matrix."
              .formatted(call, a, b));
    }
    if (target.isEmpty() || alpha == 0 || a.columns() == 0) {
      c.assign("(c, beta) -> beta == 0 ? 0 : beta * c", c, beta);
      return;
    }
    DeviceMath math = c.matrices().math();
    DeviceMath.Plan plan;
    if (a.layout() instanceof Sparse left) {
      plan = math.gemm(alpha, left, b.dense(call), beta, target);
    } else if (b.layout() instanceof Sparse right) {
      plan =
          math.gemm(alpha, right.transpose(), a.dense(call).transpose(), beta, target.transpose());
    } else {
      plan = math.gemm(alpha, a.dense(call), b.dense(call), beta, target);
    }
    c.matrices().run(call, c.viewsWith(a, b), plan);
  }

  static void syrk(double alpha, TaskMatrix a, double beta, TaskMatrix c) {
    Dense factor = a.dense("syrk");
    Dense target = check("syrk", a, a.transpose(), c);
    if (factor.isEmpty() || alpha == 0) {
      c.assign("(c, beta) -> row > column ? c : beta == 0 ? 0 : beta * c", c, beta);
    } else {
      c.matrices()
          .run("syrk", c.viewsWith(a), c.matrices().math().syrk(alpha, factor, beta, target));
    }
  }

  static void trsm(TaskMatrix triangle, boolean upper, TaskMatrix b) {
    Dense factor = triangle.dense("trsm");
    if (triangle.rows() != b.rows() || triangle.columns() != b.rows()) {
      throw new IllegalArgumentException(
          "trsm of a %s needs a %d x %d triangle, but got a %s."
              .formatted(b, b.rows(), b.rows(), triangle));
    }
    checkFactor("trsm", triangle, b);
    if (!b.layout().isEmpty()) {
      b.matrices()
          .run(
              "trsm",
              b.viewsWith(triangle),
              b.matrices().math().trsm(factor, upper, b.dense("trsm")));
    }
  }

  /** Returns the target's layout if it can hold the product. */
  private static Dense check(String call, TaskMatrix a, TaskMatrix b, TaskMatrix c) {
    if (a.columns() != b.rows()) {
      throw new IllegalArgumentException(
          "%s cannot multiply a %s by a %s: the first has %d columns, but the second has %d rows."
              .formatted(call, a, b, a.columns(), b.rows()));
    }
    if (c.rows() != a.rows() || c.columns() != b.columns()) {
      throw new IllegalArgumentException(
          "%s of a %s and a %s gives %d x %d, but its target is a %s."
              .formatted(call, a, b, a.rows(), b.columns(), c));
    }
    checkFactor(call, a, c);
    checkFactor(call, b, c);
    return c.dense(call);
  }

  private static void checkFactor(String call, TaskMatrix factor, TaskMatrix target) {
    ElementType type = target.type();
    if (factor.type() != type || (type != ElementType.FLOAT32 && type != ElementType.FLOAT64)) {
      throw new IllegalArgumentException(
          "%s needs matrices that are all FLOAT32 or all FLOAT64, but got a %s for a %s. Convert with copyFrom()."
              .formatted(call, factor, target));
    }
    target.checkApart(call, factor);
  }
}
