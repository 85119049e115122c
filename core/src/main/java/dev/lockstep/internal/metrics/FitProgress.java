package dev.lockstep.internal.metrics;

import java.io.Serializable;

/** Where an estimator's fit has got to. {@code estimator} is its uid. */
public record FitProgress(String estimator, int iteration, int maxIter, double loss)
    implements Serializable {}
