package dev.lockstep.internal.rank;

import dev.lockstep.ElementType;

/** Typed device memory, with no owner. */
record Block(long address, ElementType type, long count) {
  long bytes() {
    return count * type.bytes();
  }

  @Override
  public String toString() {
    return count + " " + type;
  }
}
