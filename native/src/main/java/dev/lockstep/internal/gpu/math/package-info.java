/** Arithmetic on a GPU: the vendor's BLAS for dense products, and kernels for all else. */
package dev.lockstep.internal.gpu.math;
