/** The calls to Catalyst and MLlib that no one signature serves on every Spark. */
package dev.lockstep.internal.spark.shim.mllib.plan;
