/** The uses of the private parts of Spark's scheduler: its jobs, stages, executors and shuffles. */
package dev.lockstep.internal.spark.shim.scheduler;
