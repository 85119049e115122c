/** What ALS needs of Spark: its solver, and a model's queries over factors that are broadcast. */
package dev.lockstep.internal.spark.shim.mllib.recommend;
