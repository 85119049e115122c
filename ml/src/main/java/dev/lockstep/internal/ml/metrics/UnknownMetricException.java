package dev.lockstep.internal.ml.metrics;

/** The error for a metric that a newer Spark accepts, and that this release does not know. */
final class UnknownMetricException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  UnknownMetricException(String name) {
    super("This Lockstep has no metric '%s'. Use Spark's evaluator for it.".formatted(name));
  }
}
