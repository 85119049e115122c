package dev.lockstep.internal.resident;

import java.io.Serializable;

/**
 * The sizes of one partition's blocks on one device.
 *
 * @param spilled the part of {@code bytes} that lies in host memory
 */
public record PartitionSize(long bytes, long spilled, long largestBlock) implements Serializable {}
