/** The estimators and evaluators that a Spark Connect server runs in place of Spark's own. */
package dev.lockstep.internal.connect;
