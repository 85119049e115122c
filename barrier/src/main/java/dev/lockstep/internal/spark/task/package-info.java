/** On an executor, runs one rank as a barrier task. */
package dev.lockstep.internal.spark.task;
