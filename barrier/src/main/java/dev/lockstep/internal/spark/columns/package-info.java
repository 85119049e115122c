/** Loads a DataFrame's columns as matrices, and turns matrices back into rows. */
package dev.lockstep.internal.spark.columns;
