package dev.lockstep.internal.rank;

import dev.lockstep.DeviceBuffer;

/** The view that covers a whole allocation, and may free it. */
final class OwnedView extends View implements DeviceBuffer {
  OwnedView(Allocation allocation, long count) {
    super(allocation, 0, count);
  }

  @Override
  public void close() {
    allocation().device().free(allocation());
  }
}
