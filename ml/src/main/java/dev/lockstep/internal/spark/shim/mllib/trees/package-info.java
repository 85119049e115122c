/** Spark's models of trees: how they are made, and our subclasses, which score rows faster. */
package dev.lockstep.internal.spark.shim.mllib.trees;
