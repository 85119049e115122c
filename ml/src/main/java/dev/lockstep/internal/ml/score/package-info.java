/** The arithmetic of scoring rows with a model, singly or in batches. It knows no Catalyst. */
package dev.lockstep.internal.ml.score;
