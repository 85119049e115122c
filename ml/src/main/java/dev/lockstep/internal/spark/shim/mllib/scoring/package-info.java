/** Catalyst's side of a transform: its expressions, their rules, and the batch operator. */
package dev.lockstep.internal.spark.shim.mllib.scoring;
