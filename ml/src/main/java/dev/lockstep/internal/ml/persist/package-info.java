/** Converting saved estimators for a Spark that lacks Lockstep. */
package dev.lockstep.internal.ml.persist;
