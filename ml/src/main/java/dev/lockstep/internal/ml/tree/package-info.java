/** The driver's side of decision trees, random forests and gradient boosting. */
package dev.lockstep.internal.ml.tree;
