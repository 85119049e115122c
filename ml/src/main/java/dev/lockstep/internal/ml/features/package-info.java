/** The reading of a column of features, from wherever in its query that costs least. */
package dev.lockstep.internal.ml.features;
