/** The passes over rows with threads and BLAS, for the CPU backend. */
package dev.lockstep.internal.ml.ops.cpu;
