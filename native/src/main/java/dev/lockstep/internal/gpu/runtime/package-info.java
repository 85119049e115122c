/**
 * Loaded libraries, contexts and streams. Native calls go through these to run in the right context
 * and to have their results checked.
 */
package dev.lockstep.internal.gpu.runtime;
