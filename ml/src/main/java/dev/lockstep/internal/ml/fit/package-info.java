/** Running an algorithm over loaded rows in a barrier stage, for the trainers. */
package dev.lockstep.internal.ml.fit;
