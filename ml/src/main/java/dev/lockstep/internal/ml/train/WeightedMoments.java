package dev.lockstep.internal.ml.train;

/**
 * The mean and the covariance that one of {@link RowOps#grams}' matrices gives. Its columns are the
 * features and then the detail.
 *
 * @param start the matrix's place in the sums
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record WeightedMoments(double[] sums, int start, double[] shift) {
  public double weight() {
    return sums[start];
  }

  public double mean(int column) {
    return shift[1 + column] + product(0, 1 + column);
  }

  /** It has no correction for bias. The first column must not come after the second. */
  public double covariance(int first, int second) {
    return product(1 + first, 1 + second) - product(0, 1 + first) * product(0, 1 + second);
  }

  private double product(int row, int column) {
    return sums[start + column * shift.length + row] / weight();
  }
}
