/**
 * Every use of Spark's private API, and all reflection on Spark. A managed Spark is a fork, so
 * {@code doctor} checks that what is used here exists.
 */
package dev.lockstep.internal.spark.shim;
