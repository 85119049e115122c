/**
 * Alternating least squares. Every rank has all factors, and the ratings of some users and of some
 * items.
 */
package dev.lockstep.internal.ml.als;
