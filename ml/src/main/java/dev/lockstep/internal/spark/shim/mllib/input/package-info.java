/** The shims that find the cheapest way to read a query: its plan's inputs, and its batches. */
package dev.lockstep.internal.spark.shim.mllib.input;
