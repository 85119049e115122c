package dev.lockstep.internal.buffer;

import dev.lockstep.internal.device.MemoryRange;
import dev.lockstep.internal.device.TrackedStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The memory behind a buffer and its views, with its last use and whether it is closed. It belongs
 * to one task. The device's lock guards what is not volatile.
 */
public final class Allocation {
  /** Whose memory it is, which decides what closing does. */
  public enum Owner {
    POOL,
    WINDOW,
    LENDER,
    /** Borrowed, as from a {@link #LENDER}, but spilled resident data in pinned host memory. */
    SPILL;

    boolean lends() {
      return this == LENDER || this == SPILL;
    }
  }

  /**
   * The use of a view by a graph, or by a call that has yet to launch. It keeps the memory from
   * being freed, and in a group it also keeps conflicting calls out.
   */
  public record PendingUse(TaskView view, boolean writes, boolean grouped) {
    public void take() {
      view.allocation().pendingUses.add(this);
    }

    public void release() {
      view.allocation().pendingUses.remove(this);
      view.allocation().device.allocator().freeIfClosed(view.allocation());
    }
  }

  private final TaskDevice device;
  private final MemoryRange range;
  private final Owner owner;
  private final List<PendingUse> pendingUses = new ArrayList<>(0);
  private volatile boolean closed;
  private volatile TrackedStream.@Nullable Point lastUse;
  private boolean lent;

  public Allocation(TaskDevice device, MemoryRange range, Owner owner) {
    this.device = device;
    this.range = range;
    this.owner = owner;
  }

  TaskDevice device() {
    return device;
  }

  MemoryRange range() {
    return range;
  }

  Owner owner() {
    return owner;
  }

  List<PendingUse> pendingUses() {
    return pendingUses;
  }

  /**
   * Returns the point after its latest use. Each use waits for the one before it, so that covers
   * all of them.
   */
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
      device.context().checkActive();
      throw new IllegalStateException(
          "The buffer of %s elements is closed. Close a buffer only after the last call on it or its views."
              .formatted(this));
    }
  }

  @Override
  public String toString() {
    return range.toString();
  }
}
