/** Gaussian mixtures, by expectation and maximisation. */
package dev.lockstep.internal.ml.mixture;
