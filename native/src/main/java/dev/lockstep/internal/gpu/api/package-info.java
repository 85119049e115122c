/**
 * The native calls that a vendor's binding implements, and the values that they take. They have
 * CUDA's and NCCL's names, which other vendors' libraries mirror.
 */
package dev.lockstep.internal.gpu.api;
