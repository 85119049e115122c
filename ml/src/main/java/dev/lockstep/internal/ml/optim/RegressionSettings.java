package dev.lockstep.internal.ml.optim;

import java.io.Serializable;
import org.apache.spark.ml.param.shared.HasElasticNetParam;
import org.apache.spark.ml.param.shared.HasFitIntercept;
import org.apache.spark.ml.param.shared.HasMaxIter;
import org.apache.spark.ml.param.shared.HasRegParam;
import org.apache.spark.ml.param.shared.HasStandardization;
import org.apache.spark.ml.param.shared.HasTol;

/** The parameters that the linear models share, with MLlib's meanings. */
public record RegressionSettings(
    boolean fitIntercept,
    boolean standardization,
    double regParam,
    double elasticNetParam,
    int maxIter,
    double tol)
    implements Serializable {
  /** An estimator without {@code elasticNetParam} has only an L2 penalty. */
  public static <E extends HasFitIntercept & HasStandardization & HasRegParam & HasMaxIter & HasTol>
      RegressionSettings of(E estimator) {
    return new RegressionSettings(
        estimator.getFitIntercept(),
        estimator.getStandardization(),
        estimator.getRegParam(),
        estimator instanceof HasElasticNetParam mixed ? mixed.getElasticNetParam() : 0,
        estimator.getMaxIter(),
        estimator.getTol());
  }

  /** Returns the settings for a label that is divided by {@code scale}. */
  public RegressionSettings forLabelScale(double scale) {
    return new RegressionSettings(
        fitIntercept, standardization, regParam / scale, elasticNetParam, maxIter, tol);
  }

  public boolean hasL1() {
    return regParam != 0 && elasticNetParam != 0;
  }

  boolean hasL2() {
    return regParam != 0 && elasticNetParam != 1;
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
    return standardization ? 1 : Scaling.inverse(deviation);
  }
}
