package dev.lockstep.internal.ml.optim;

import dev.lockstep.Matrix;

/**
 * Vectors as columns on the rank's device, of which only sums come to the host. The device's
 * expressions have a fixed order and call no BLAS, so all ranks get the same bits.
 */
final class DeviceVectors implements VectorSpace<Matrix> {
  private final DeviceReals memory;
  private final Scaling scaling;
  private final Matrix sum;

  // The penalties' weights, by row of a point.
  private final Matrix l1;
  private final Matrix l2;

  DeviceVectors(DeviceReals memory, Scaling scaling, RegressionSettings settings) {
    this.memory = memory;
    this.scaling = scaling;
    this.sum = memory.zeros(1, 1);
    this.l1 = memory.column(scaling.byRow(settings::l1, 0));
    this.l2 = memory.column(scaling.byRow(settings::l2, 0));
  }

  @Override
  public Matrix create() {
    return memory.zeros(scaling.length(), 1);
  }

  @Override
  public double[] toArray(Matrix vector) {
    return vector.values().toDoubleArray();
  }

  @Override
  public double dot(Matrix x, Matrix y) {
    return x.dot(y);
  }

  @Override
  public void scale(Matrix target, double a, Matrix x) {
    target.assign("(a, x) -> a * x", a, x);
  }

  @Override
  public void add(Matrix target, Matrix x, double a, Matrix y) {
    target.assign("(x, a, y) -> x + a * y", x, a, y);
  }

  @Override
  public double addL2(Matrix point, Matrix gradient) {
    Matrix x = scaling.byOutput(point);
    Matrix g = scaling.byOutput(gradient);
    g.assign("(g, l2, x) -> g + l2 * x", g, l2, x);
    return total("(l2, x) -> sum(l2 * x * x)", l2, x) / 2;
  }

  @Override
  public double addL1(Matrix target, Matrix point, Matrix gradient) {
    Matrix x = scaling.byOutput(point);
    scaling
        .byOutput(target)
        .assign(
            "(g, l1, x) -> x != 0 ? g + signum(x) * l1 : signum(g) * max(0, abs(g) - l1)",
            scaling.byOutput(gradient),
            l1,
            x);
    return total("(l1, x) -> sum(l1 * abs(x))", l1, x);
  }

  @Override
  public void keepDescending(Matrix direction, Matrix gradient) {
    direction.assign("(d, g) -> d * g < 0 ? d : 0", direction, gradient);
  }

  @Override
  public void stepInOrthant(
      Matrix target, Matrix point, double size, Matrix direction, Matrix gradient) {
    target.assign(
        "(x, size, d, g) -> signum(x + size * d) == signum(x != 0 ? x : -g) ? x + size * d : 0",
        point,
        size,
        direction,
        gradient);
  }

  private double total(String expression, Object... operands) {
    sum.assign(expression, operands);
    return sum.toDoubleArray()[0];
  }
}
