/** Solvers that the regressions share. They run on rank 0. */
package dev.lockstep.internal.ml.optim;
