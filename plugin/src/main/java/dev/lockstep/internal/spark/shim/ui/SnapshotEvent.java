package dev.lockstep.internal.spark.shim.ui;

import org.apache.spark.scheduler.SparkListenerEvent;

/**
 * The tab's content in an event log. Logs name this class, so it must keep its name and its
 * package. A history server that lacks it skips these events.
 */
public record SnapshotEvent(String json) implements SparkListenerEvent {}
