/** The use of Spark's private UI classes. */
package dev.lockstep.internal.spark.shim.ui;
