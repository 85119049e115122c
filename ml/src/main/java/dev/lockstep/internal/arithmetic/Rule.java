package dev.lockstep.internal.arithmetic;

/** What a row's scores s mean. The kernels have the same names. */
public enum Rule {
  /** The loss is w(s - y)²/2, and r its derivative. A scan shows s - y, and y. */
  SQUARED,

  /** The same, as if y were zero. */
  PROJECTION,

  /** The loss of binary logistic regression, and its derivative. */
  LOGISTIC,

  /** The loss of multinomial logistic regression, and its derivatives. */
  SOFTMAX,

  /**
   * The lowest score picks a centre, where r is w. The loss is w times the squared distance. A scan
   * shows that distance, and the centre.
   */
  NEAREST,

  /** The same by cosine distance, where r is w over the row's length. */
  NEAREST_COSINE;

  boolean isPointwise() {
    return this != SOFTMAX && !picksCentre();
  }

  boolean picksCentre() {
    return this == NEAREST || this == NEAREST_COSINE;
  }
}
