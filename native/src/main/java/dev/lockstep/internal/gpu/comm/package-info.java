/** Communicators and collective primitives over NCCL's API. */
package dev.lockstep.internal.gpu.comm;
