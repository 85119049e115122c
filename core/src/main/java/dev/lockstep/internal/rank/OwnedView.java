package dev.lockstep.internal.rank;

import dev.lockstep.DeviceBuffer;

/** The view that covers a whole allocation, and may free it. */
final class OwnedView extends View implements DeviceBuffer {
  OwnedView(Allocation allocation) {
    super(allocation, allocation.block());
  }

  @Override
  public void close() {
    allocation().device().buffers().close(allocation());
  }
}
