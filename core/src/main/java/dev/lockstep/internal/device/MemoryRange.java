package dev.lockstep.internal.device;

import dev.lockstep.ElementType;

/** Typed device memory, with no owner. */
public record MemoryRange(long address, ElementType type, long count) {
  public long bytes() {
    return count * type.bytes();
  }

  @Override
  public String toString() {
    return count + " " + type;
  }
}
