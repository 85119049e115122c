package dev.lockstep.internal.ml.tree.ops;

/**
 * What decides a node's best split.
 *
 * @param entropy whether classes are measured by that, and not by Gini's index
 * @param minRows on each side, as is {@code minWeight}
 */
public record SplitRules(
    Lanes lanes, Scales scales, boolean entropy, long minRows, double minWeight, double minGain) {}
