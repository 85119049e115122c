/** Helpers that know nothing of ranks or devices: clean-up, threads, units and host memory. */
package dev.lockstep.internal.util;
