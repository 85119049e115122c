/** The training summaries of classifiers, on the evaluators' metrics. */
package dev.lockstep.internal.ml.summary;
