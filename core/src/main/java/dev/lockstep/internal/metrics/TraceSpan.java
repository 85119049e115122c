package dev.lockstep.internal.metrics;

import java.io.Serializable;

/**
 * One operation on a stream. Times are in nanoseconds since the epoch.
 *
 * @param stream 0 for that of the collectives
 * @param finished if not, the task ended first, and {@code end} is when
 */
public record TraceSpan(
    int stream, String name, String detail, long queued, long start, long end, boolean finished)
    implements Serializable {}
