/** The format of a fit's rows on a device, and their statistics. */
package dev.lockstep.internal.ml.data;
