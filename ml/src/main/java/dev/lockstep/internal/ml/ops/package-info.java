/**
 * The passes that algorithms make over one rank's rows, as an interface for each backend to
 * implement.
 */
package dev.lockstep.internal.ml.ops;
