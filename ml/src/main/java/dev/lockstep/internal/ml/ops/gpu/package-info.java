/** The passes over rows with CUDA kernels and cuBLAS. */
package dev.lockstep.internal.ml.ops.gpu;
