package dev.lockstep.internal.device;

import dev.lockstep.ElementType;

/** A typed range of device memory. It says nothing of who owns the memory. */
public record MemoryRange(long address, ElementType type, long count) {
  public long bytes() {
    return count * type.bytes();
  }

  @Override
  public String toString() {
    return count + " " + type;
  }
}
