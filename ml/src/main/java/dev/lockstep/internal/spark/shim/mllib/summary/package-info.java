/** MLlib's training summaries of classifiers, with metrics that Lockstep computes. */
package dev.lockstep.internal.spark.shim.mllib.summary;
