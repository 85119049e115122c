package dev.lockstep.internal.metrics;

import java.io.Serializable;

/**
 * One operation on a stream, in a trace. Times are in nanoseconds since the epoch.
 *
 * @param stream 0 for the main stream, on which collectives run
 * @param finished false if the task ended first, and then {@code end} is the task's end
 */
public record TraceSpan(
    int stream, String name, String detail, long queued, long start, long end, boolean finished)
    implements Serializable {}
