/** Every call to the private API of MLlib and Catalyst, and all of the estimators' reflection. */
package dev.lockstep.internal.spark.shim.mllib;
