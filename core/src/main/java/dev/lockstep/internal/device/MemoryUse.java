package dev.lockstep.internal.device;

/**
 * A device's memory at one moment, in bytes.
 *
 * @param allocated in open buffers
 * @param reserved taken from the device by the pool, open buffers included
 * @param staging host memory for copies
 * @param free what no process has taken
 */
public record MemoryUse(long allocated, long reserved, long staging, long free) {}
