package dev.lockstep.internal.metrics;

import java.io.Serializable;

/** The progress of an estimator's fit. {@code estimator} is its uid. */
public record FitProgress(String estimator, int iteration, int maxIter, double loss)
    implements Serializable {}
