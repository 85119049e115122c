/** Generalized linear regression, by iteratively reweighted least squares. */
package dev.lockstep.internal.ml.glm;
