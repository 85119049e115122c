/** A task's matrices: their shapes, the checks of each call, and its way to the backend. */
package dev.lockstep.internal.matrix;
