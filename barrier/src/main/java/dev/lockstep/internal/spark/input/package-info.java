/** An RDD or a Dataset as the input of a job. */
package dev.lockstep.internal.spark.input;
