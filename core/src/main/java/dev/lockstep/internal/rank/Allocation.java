package dev.lockstep.internal.rank;

import dev.lockstep.ElementType;

/** The memory behind a buffer and its views. */
final class Allocation {
  private final TaskDevice device;
  private final ElementType type;
  private final long count;
  private final long address;
  private volatile boolean closed;

  Allocation(TaskDevice device, ElementType type, long count, long address) {
    this.device = device;
    this.type = type;
    this.count = count;
    this.address = address;
  }

  TaskDevice device() {
    return device;
  }

  ElementType type() {
    return type;
  }

  long address() {
    return address;
  }

  long bytes() {
    return count * type.bytes();
  }

  void markClosed() {
    closed = true;
  }

  void checkOpen() {
    if (closed) {
      device.session().checkActive();
      throw new IllegalStateException(
          "The buffer of %s elements is closed. Close a buffer only after the last call on it or its views."
              .formatted(this));
    }
  }

  @Override
  public String toString() {
    return count + " " + type;
  }
}
