/** What the validators need of Spark's private API. */
package dev.lockstep.internal.spark.shim.mllib.tuning;
