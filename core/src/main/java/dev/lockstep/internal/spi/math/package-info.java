/** What a backend implements to compute on matrices. */
package dev.lockstep.internal.spi.math;
