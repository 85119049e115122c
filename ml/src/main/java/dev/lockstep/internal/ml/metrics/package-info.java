/** The metrics of classifiers and regressions. They run in ordinary tasks, and need no device. */
package dev.lockstep.internal.ml.metrics;
