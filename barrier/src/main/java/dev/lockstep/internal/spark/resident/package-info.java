/**
 * Loads resident data with ordinary tasks, balances it between the ranks, and runs jobs over it.
 */
package dev.lockstep.internal.spark.resident;
