package dev.lockstep.internal.ml.train;

/** A listener for the iterations of a fit. */
@FunctionalInterface
public interface Progress {
  void reached(int iteration, int maxIter, double loss);
}
