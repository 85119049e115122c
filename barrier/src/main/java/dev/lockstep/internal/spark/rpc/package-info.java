/** The messages between the driver and the executors, and the one endpoint on each side. */
package dev.lockstep.internal.spark.rpc;
