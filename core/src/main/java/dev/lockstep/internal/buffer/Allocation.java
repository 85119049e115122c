package dev.lockstep.internal.buffer;

import dev.lockstep.internal.device.MemoryRange;
import dev.lockstep.internal.device.TrackedStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A task's hold on the memory behind a buffer. The device's lock guards what is not volatile. */
public final class Allocation {
  /** Who gets the memory back. */
  public enum Owner {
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
  public record Claim(TaskView view, boolean writes, boolean grouped) {
    public void take() {
      view.allocation().claims.add(this);
    }

    public void release() {
      view.allocation().claims.remove(this);
      view.allocation().device.buffers().freeIfClosed(view.allocation());
    }
  }

  private final TaskDevice device;
  private final MemoryRange block;
  private final Owner owner;
  private final List<Claim> claims = new ArrayList<>(0);
  private volatile boolean closed;
  private volatile TrackedStream.@Nullable Point lastUse;
  private boolean lent;

  public Allocation(TaskDevice device, MemoryRange block, Owner owner) {
    this.device = device;
    this.block = block;
    this.owner = owner;
  }

  TaskDevice device() {
    return device;
  }

  MemoryRange block() {
    return block;
  }

  Owner owner() {
    return owner;
  }

  List<Claim> claims() {
    return claims;
  }

  /** Each use waits for the one before it, so the last stands for all. */
  public TrackedStream.@Nullable Point lastUse() {
    return lastUse;
  }

  public void usedUntil(TrackedStream.Point point) {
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
