package dev.lockstep.internal.ml.ops;

/**
 * How a row's scores s become its loss, and the factor r by which the row enters the sums. The
 * kernels take these names as template arguments.
 */
public enum LossType {
  /** The loss is w(s - y)²/2, and r its derivative. A scan gives s - y, and y. */
  SQUARED,

  /** The same, as if y were zero. */
  PROJECTION,

  /** The loss of binary logistic regression, and its derivative. */
  LOGISTIC,

  /** The loss of multinomial logistic regression, and its derivatives. */
  SOFTMAX,

  /**
   * The lowest score picks a centre, where r is w. The loss is w times the squared distance. A scan
   * gives that distance, and the centre.
   */
  NEAREST,

  /** The same by cosine distance, where r is w over the row's length. */
  NEAREST_COSINE;

  public boolean isPointwise() {
    return this != SOFTMAX && !picksCentre();
  }

  public boolean picksCentre() {
    return this == NEAREST || this == NEAREST_COSINE;
  }
}
