package dev.lockstep.internal.ml.optim;

import java.io.Serializable;

/** The parameters that the two regressions share, with MLlib's meanings. */
public record RegressionSettings(
    boolean fitIntercept,
    boolean standardization,
    double regParam,
    double elasticNetParam,
    int maxIter,
    double tol)
    implements Serializable {
  /** Returns the settings for a label that is divided by {@code scale}. */
  public RegressionSettings forLabelScale(double scale) {
    return new RegressionSettings(
        fitIntercept, standardization, regParam / scale, elasticNetParam, maxIter, tol);
  }

  public boolean hasL1() {
    return regParam != 0 && elasticNetParam != 0;
  }

  /** Returns the weight of a standardised coefficient's absolute value. */
  double l1(double deviation) {
    return elasticNetParam * regParam * unit(deviation);
  }

  /** Returns the weight of half a standardised coefficient's square. */
  public double l2(double deviation) {
    return (1 - elasticNetParam) * regParam * unit(deviation) * unit(deviation);
  }

  private double unit(double deviation) {
    return standardization ? 1 : Descent.inverse(deviation);
  }
}
