/** Serialises users' objects and results, with Spark's Kryo and with Java's serialisation. */
package dev.lockstep.internal.spark.serde;
