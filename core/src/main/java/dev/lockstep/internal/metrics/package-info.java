/** A rank's counters and trace spans, and the reports in which they reach the plugin. */
package dev.lockstep.internal.metrics;
