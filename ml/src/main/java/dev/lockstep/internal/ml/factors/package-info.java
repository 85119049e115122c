/** The factors of users and items as a model reads them: by their ids, and for the best scores. */
package dev.lockstep.internal.ml.factors;
