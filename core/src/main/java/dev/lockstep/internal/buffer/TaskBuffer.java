package dev.lockstep.internal.buffer;

import dev.lockstep.DeviceBuffer;

/**
 * The {@link DeviceBuffer} of a task: the view that covers a whole allocation, and can close it.
 */
public final class TaskBuffer extends TaskView implements DeviceBuffer {
  TaskBuffer(Allocation allocation) {
    super(allocation, allocation.range());
  }

  @Override
  public void close() {
    allocation().device().allocator().close(allocation());
  }
}
