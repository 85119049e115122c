/** The CPU backend's arithmetic: Spark's BLAS, and expressions that Janino compiles. */
package dev.lockstep.internal.cpu.math;
