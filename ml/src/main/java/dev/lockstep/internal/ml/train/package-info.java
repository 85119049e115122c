/**
 * What every algorithm has on a rank: its context, sums over all ranks, and the check of its heap.
 */
package dev.lockstep.internal.ml.train;
