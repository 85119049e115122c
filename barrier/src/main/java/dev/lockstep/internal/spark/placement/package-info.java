/**
 * On the driver, finds the executors and books a slot for each rank: a GPU, or on the CPU backend a
 * task slot.
 */
package dev.lockstep.internal.spark.placement;
