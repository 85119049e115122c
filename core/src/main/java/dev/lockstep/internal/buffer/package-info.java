/**
 * The implementation of {@link dev.lockstep.Device} for one task: buffers, views, streams and
 * kernels, and the order of their uses.
 */
package dev.lockstep.internal.buffer;
