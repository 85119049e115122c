package dev.lockstep.internal.ml.optim;

/** Vectors as arrays. Its loops are plain Java, since BLAS rounds differently on other hosts. */
final class HeapVectors implements VectorSpace<double[]> {
  private final int outputs;

  // The penalties' weights, by row of a point.
  private final double[] l1;
  private final double[] l2;

  HeapVectors(Scaling scaling, RegressionSettings settings) {
    this.outputs = scaling.outputs();
    this.l1 = scaling.byRow(settings::l1, 0);
    this.l2 = scaling.byRow(settings::l2, 0);
  }

  @Override
  public double[] create() {
    return new double[l1.length * outputs];
  }

  @Override
  public double[] toArray(double[] vector) {
    return vector;
  }

  /** Four sums, so that an addition need not wait for the one before it. */
  @Override
  public double dot(double[] x, double[] y) {
    double first = 0;
    double second = 0;
    double third = 0;
    double fourth = 0;
    int i = 0;
    for (; i < x.length - 3; i += 4) {
      first += x[i] * y[i];
      second += x[i + 1] * y[i + 1];
      third += x[i + 2] * y[i + 2];
      fourth += x[i + 3] * y[i + 3];
    }
    for (; i < x.length; i++) {
      first += x[i] * y[i];
    }
    return (first + second) + (third + fourth);
  }

  @Override
  public void scale(double[] target, double a, double[] x) {
    for (int i = 0; i < target.length; i++) {
      target[i] = a * x[i];
    }
  }

  @Override
  public void add(double[] target, double[] x, double a, double[] y) {
    for (int i = 0; i < target.length; i++) {
      target[i] = x[i] + a * y[i];
    }
  }

  @Override
  public double addL2(double[] point, double[] gradient) {
    double penalty = 0;
    for (int j = 0, i = 0; j < l2.length; j++) {
      for (int c = 0; c < outputs; c++, i++) {
        gradient[i] += l2[j] * point[i];
        penalty += l2[j] * point[i] * point[i];
      }
    }
    return penalty / 2;
  }

  @Override
  public double addL1(double[] target, double[] point, double[] gradient) {
    double penalty = 0;
    for (int j = 0, i = 0; j < l1.length; j++) {
      for (int c = 0; c < outputs; c++, i++) {
        target[i] =
            point[i] != 0
                ? gradient[i] + Math.signum(point[i]) * l1[j]
                : Math.signum(gradient[i]) * Math.max(0, Math.abs(gradient[i]) - l1[j]);
        penalty += l1[j] * Math.abs(point[i]);
      }
    }
    return penalty;
  }

  @Override
  public void keepDescending(double[] direction, double[] gradient) {
    for (int i = 0; i < direction.length; i++) {
      direction[i] = direction[i] * gradient[i] < 0 ? direction[i] : 0;
    }
  }

  @Override
  public void stepInOrthant(
      double[] target, double[] point, double size, double[] direction, double[] gradient) {
    for (int i = 0; i < target.length; i++) {
      double stepped = point[i] + size * direction[i];
      double side = Math.signum(point[i] != 0 ? point[i] : -gradient[i]);
      target[i] = Math.signum(stepped) == side ? stepped : 0;
    }
  }
}
