/** Collects the executors' figures on the driver, for the tab, the metrics and the trace files. */
package dev.lockstep.internal.monitor;
