package dev.lockstep.internal.learn;

/** Hears of each iteration of a fit. */
@FunctionalInterface
public interface Progress {
  void reached(int iteration, int maxIter, double loss);
}
