/**
 * Loading a Dataset's rows onto the ranks' devices, and the cache that shares them between fits.
 */
package dev.lockstep.internal.ml.load;
