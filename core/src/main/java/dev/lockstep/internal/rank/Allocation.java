package dev.lockstep.internal.rank;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A task's hold on the memory behind a buffer. The device's lock guards what is not volatile. */
final class Allocation {
  /** Who gets the memory back. */
  enum Owner {
    POOL,
    WINDOW,
    LENDER,
    /** A lender too, of pinned host memory. */
    SPILL;

    boolean lends() {
      return this == LENDER || this == SPILL;
    }
  }

  /** A view in a call that has yet to start. In a group it keeps other uses out meanwhile. */
  record Claim(View view, boolean writes, boolean grouped) {
    void take() {
      view.allocation().claims.add(this);
    }

    void release() {
      view.allocation().claims.remove(this);
      view.allocation().device.buffers().freeIfClosed(view.allocation());
    }
  }

  private final TaskDevice device;
  private final Block block;
  private final Owner owner;
  private final List<Claim> claims = new ArrayList<>(0);
  private volatile boolean closed;
  private volatile Lane.@Nullable Point lastUse;
  private boolean lent;

  Allocation(TaskDevice device, Block block, Owner owner) {
    this.device = device;
    this.block = block;
    this.owner = owner;
  }

  TaskDevice device() {
    return device;
  }

  Block block() {
    return block;
  }

  Owner owner() {
    return owner;
  }

  List<Claim> claims() {
    return claims;
  }

  /** Each use waits for the one before it, so the last stands for all. */
  Lane.@Nullable Point lastUse() {
    return lastUse;
  }

  void usedUntil(Lane.Point point) {
    lastUse = point;
  }

  boolean isLent() {
    return lent;
  }

  void markLent() {
    lent = true;
  }

  boolean isClosed() {
    return closed;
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
    return block.toString();
  }
}
