/** The rows that ranks return, as a DataFrame. */
package dev.lockstep.internal.spark.output;
