/** The subclasses of Spark's models that fits return, and the private constructors behind them. */
package dev.lockstep.internal.spark.shim.mllib.models;
