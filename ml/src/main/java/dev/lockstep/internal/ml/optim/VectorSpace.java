package dev.lockstep.internal.ml.optim;

/**
 * The arithmetic of {@link QuasiNewton} on points and gradients, with their penalties. It gives the
 * same bits on every host, so ranks that run one solver each take the same steps.
 */
interface VectorSpace<V> {
  /** Returns a new vector of zeros. */
  V create();

  double[] toArray(V vector);

  double dot(V x, V y);

  /** Sets the target, which may be x, to a x. */
  void scale(V target, double a, V x);

  /** Sets the target, which may be x or y, to x + a y. */
  void add(V target, V x, double a, V y);

  /** Adds the L2 penalty's gradient, and returns that penalty. */
  double addL2(V point, V gradient);

  /**
   * Sets the target to the gradient with the L1 penalty, and returns that penalty. Where a
   * coefficient is 0, it takes the subgradient that is nearest to 0.
   */
  double addL1(V target, V point, V gradient);

  /** Sets to 0 each element of a direction that does not go against the gradient. */
  void keepDescending(V direction, V gradient);

  /**
   * Sets the target to a step from a point, with 0 for each element that leaves its orthant. That
   * is the side of the point, or at 0 the side against the gradient.
   */
  void stepInOrthant(V target, V point, double size, V direction, V gradient);
}
