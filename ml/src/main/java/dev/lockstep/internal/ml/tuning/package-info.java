/** The validators: their folds, and the search of a grid that shares all that it can. */
package dev.lockstep.internal.ml.tuning;
