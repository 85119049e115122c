/** The ratings of ALS: how they load, and how they get to the ranks that solve their rows. */
package dev.lockstep.internal.ml.ratings;
