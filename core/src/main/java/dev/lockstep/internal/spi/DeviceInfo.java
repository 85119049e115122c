package dev.lockstep.internal.spi;

import dev.lockstep.ElementType;
import java.util.Set;

/**
 * The description of an open device, which never changes.
 *
 * @param name for people
 * @param uuid the same in every process for one GPU; empty where ranks need no device of their own
 * @param sharingId ranks on one GPU can work together only if this differs between them
 * @param library the collective library and its version, which all ranks must share
 * @param unreducible the types that this device can move but not reduce
 * @param warpSize the threads of a kernel that run together
 * @param defaultCap how much memory buffers may take unless the user says otherwise
 * @param otherHolder a sentence on who else is likely to hold the device's memory
 */
public record DeviceInfo(
    String name,
    String uuid,
    String sharingId,
    String library,
    Set<ElementType> unreducible,
    int warpSize,
    long totalBytes,
    long defaultCap,
    String otherHolder) {}
