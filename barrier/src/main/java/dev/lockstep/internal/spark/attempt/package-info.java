/** On the driver, runs a job: it submits stages, watches them, and tries again after a loss. */
package dev.lockstep.internal.spark.attempt;
