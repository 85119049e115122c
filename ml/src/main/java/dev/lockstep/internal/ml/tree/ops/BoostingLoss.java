package dev.lockstep.internal.ml.tree.ops;

/** MLlib's losses for boosting. {@code trees.cu} has the same, in the same order. */
public enum BoostingLoss {
  LOGISTIC,
  SQUARED,
  ABSOLUTE;

  /** Returns a label as the loss takes it, which is also the first tree's target. */
  public double label(double stored) {
    return this == LOGISTIC ? 2 * stored - 1 : stored;
  }

  /** Returns the negative gradient. */
  public double target(double label, double margin) {
    return switch (this) {
      case LOGISTIC -> 4 * label / (1 + Math.exp(2 * label * margin));
      case SQUARED -> 2 * (label - margin);
      case ABSOLUTE -> label - margin < 0 ? -1 : 1;
    };
  }

  public double of(double label, double margin) {
    double lead = 2 * label * margin;
    return switch (this) {
      case LOGISTIC -> 2 * (Math.max(-lead, 0) + Math.log1p(Math.exp(-Math.abs(lead))));
      case SQUARED -> (label - margin) * (label - margin);
      case ABSOLUTE -> Math.abs(label - margin);
    };
  }
}
