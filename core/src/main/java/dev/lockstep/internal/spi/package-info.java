/**
 * What a backend implements for its devices: memory, streams, kernels and BLAS. It also finds the
 * installed backends.
 */
package dev.lockstep.internal.spi;
