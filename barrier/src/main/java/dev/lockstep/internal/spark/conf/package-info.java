/** Reads what Lockstep needs from the Spark conf. */
package dev.lockstep.internal.spark.conf;
