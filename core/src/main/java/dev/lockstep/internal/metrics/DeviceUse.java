package dev.lockstep.internal.metrics;

import java.io.Serializable;

/** The bytes in buffers on one of an executor's devices: now, and at most so far. */
public record DeviceUse(String device, long allocated, long peak, long total)
    implements Serializable {}
