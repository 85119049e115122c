/** The uses of the private parts of Spark SQL: Catalyst's rows, and queries over them. */
package dev.lockstep.internal.spark.shim.sql;
