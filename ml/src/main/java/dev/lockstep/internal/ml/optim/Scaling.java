package dev.lockstep.internal.ml.optim;

import dev.lockstep.Matrix;
import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Moments;
import java.util.Arrays;
import java.util.function.DoubleUnaryOperator;

/**
 * The map from an optimiser's point, which is a model of standardised features, to a model of the
 * rows as they are. The coefficients are scaled, and the means go to the offsets.
 *
 * <p>A point is a row-major matrix with a column for each output. It has a row for each feature,
 * and then perhaps one of intercepts.
 *
 * @param mean zeros, if the features are not centred
 * @param labelMean the offset of a point that has no intercepts
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Scaling(
    int outputs,
    boolean intercepts,
    double[] mean,
    double[] deviations,
    double labelMean,
    double labelScale) {

  /** Finds the features' moments, with all ranks. The label stays as it is. */
  public static Scaling of(FitContext context, int outputs, boolean intercepts, boolean centred) {
    Moments moments = Moments.of(context);
    double[] mean = centred ? moments.mean() : new double[context.features()];
    return new Scaling(outputs, intercepts, mean, moments.deviations(context.stats()), 0, 1);
  }

  /** A constant feature gets no coefficient. */
  public static double inverse(double deviation) {
    return deviation == 0 ? 0 : 1 / deviation;
  }

  /** Returns the same for a standardised label, whose mean then stands in for the intercept. */
  public Scaling withLabel(double centre, double scale) {
    return new Scaling(outputs, false, mean, deviations, centre, scale);
  }

  /** Returns the length of a point. */
  public int length() {
    return rows() * outputs;
  }

  /** Returns where the intercepts start. */
  public int coefficients() {
    return mean.length * outputs;
  }

  /** Moves the intercepts of a point for features that are only scaled, to suit centred ones. */
  public void centre(double[] point) {
    int plain = coefficients();
    for (int j = 0, i = 0; intercepts && j < mean.length; j++) {
      double scaledMean = mean[j] * inverse(deviations[j]);
      for (int c = 0; c < outputs; c++, i++) {
        point[plain + c] += point[i] * scaledMean;
      }
    }
  }

  /** Returns the model of a point. */
  public Scorer scorer(Loss loss, double[] point, double... parameters) {
    double[] coefficients = new double[coefficients()];
    double[] offsets = new double[outputs];
    Arrays.setAll(offsets, c -> intercepts ? point[coefficients.length + c] : labelMean);
    for (int j = 0, i = 0; j < mean.length; j++) {
      double factor = inverse(deviations[j]) * labelScale;
      for (int c = 0; factor != 0 && c < outputs; c++) {
        coefficients[i + c] = point[i + c] * factor;
        offsets[c] -= coefficients[i + c] * mean[j];
      }
      i += outputs;
    }
    return new Scorer(loss, coefficients, offsets, parameters);
  }

  int rows() {
    return mean.length + (intercepts ? 1 : 0);
  }

  /** Returns a point, or a gradient, with a column for each output. */
  Matrix byOutput(Matrix vector) {
    return vector.values().asMatrix(rows(), outputs);
  }

  /** Returns a function of each feature's deviation, and then {@code last} for any intercepts. */
  double[] byRow(DoubleUnaryOperator ofDeviation, double last) {
    double[] values = new double[rows()];
    Arrays.setAll(values, j -> j < mean.length ? ofDeviation.applyAsDouble(deviations[j]) : last);
    return values;
  }

  /**
   * Writes the gradient, and returns the mean loss, at the point whose model gave these sums.
   *
   * @param weight of all rows
   */
  double meanLoss(double[] sums, double weight, double[] gradient) {
    int plain = coefficients();
    double scale = 1 / (weight * labelScale);
    for (int j = 0, i = 0; j < mean.length; j++) {
      double inverse = inverse(deviations[j]);
      for (int c = 0; c < outputs; c++, i++) {
        gradient[i] = (sums[i] - mean[j] * sums[plain + c]) * inverse * scale;
      }
    }
    for (int i = plain; i < length(); i++) {
      gradient[i] = sums[i] * scale;
    }
    return sums[plain + outputs] * scale / labelScale;
  }
}
