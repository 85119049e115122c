package dev.lockstep.internal.ml.ops;

/**
 * A linear model and its loss. A row x has the scores x times {@code coefficients} plus {@code
 * offsets}.
 *
 * @param coefficients by feature, then by output
 * @param parameters for the code of the loss
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Scorer(Loss loss, double[] coefficients, double[] offsets, double[] parameters) {
  public Scorer(Loss loss, double[] coefficients, double... offsets) {
    this(loss, coefficients, offsets, new double[0]);
  }

  public int outputs() {
    return offsets.length;
  }

  /** Returns the number of sums that {@link RowOps#accumulate} writes. */
  public int totals() {
    return coefficients.length + offsets.length + RowOps.RESULTS;
  }
}
