/** MLlib's algorithm for trees, forests and boosting, as every rank runs it. */
package dev.lockstep.internal.ml.tree.grow;
