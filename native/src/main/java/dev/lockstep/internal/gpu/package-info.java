/**
 * The backend SPI implemented for any vendor's GPU: devices, memory, kernels and timers. Nothing in
 * or under this package knows which binding makes its native calls.
 */
package dev.lockstep.internal.gpu;
