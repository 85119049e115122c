package dev.lockstep.internal.ml.tree.ops;

/**
 * A node's best split: the first of those with the highest gain.
 *
 * @param gain negative infinity if the rules allow none
 * @param slot its place among the node's
 * @param position as {@link Slot.Kind} explains it
 * @param left the lanes of the rows that go left
 * @param mask for categories, a bit for each that goes left
 * @param leftSize how many of this rank's entries went left, if the gain is positive
 * @param moments of those entries in a regression, as {@link Scales} has them
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Choice(
    double gain, int slot, int position, long[] left, long[] mask, long leftSize, long[] moments) {}
