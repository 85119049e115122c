/** The {@code rccl} backend: it finds AMD's GPUs and libraries, and loads those. */
package dev.lockstep.internal.rocm;
