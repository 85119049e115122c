/** Reading what models predicted, with the labels and weights, as batches of primitives. */
package dev.lockstep.internal.ml.predictions;
