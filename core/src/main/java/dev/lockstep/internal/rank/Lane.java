package dev.lockstep.internal.rank;

import dev.lockstep.internal.Cleanup;
import dev.lockstep.internal.backend.DeviceQueue;
import org.jspecify.annotations.Nullable;

/** A stream as one task sees it. The device's lock guards what is not volatile. */
final class Lane {
  /** An operation on a stream. */
  record Point(Lane lane, long ticket) {
    boolean isVerified() {
      return ticket <= lane.verified;
    }

    /** A closed stream cannot be asked, so a point on the one that waits for it stands in. */
    Point current() {
      Point heir = lane.heir;
      return heir == null || isVerified() ? this : heir;
    }
  }

  private final DeviceQueue queue;

  /** Operations up to this ticket are known to have succeeded. */
  private volatile long verified;

  private volatile long submitted;
  private volatile @Nullable Point heir;

  /** The stream must be idle, as far as its tickets go. */
  Lane(DeviceQueue queue, long verified) {
    this.queue = queue;
    this.verified = verified;
    this.submitted = verified;
  }

  /** Throws if it is closed. */
  DeviceQueue queue() {
    if (heir != null) {
      throw new IllegalStateException(
          "The stream is closed. Close a stream only after its last use.");
    }
    return queue;
  }

  /** Needs no lock. */
  void advance(long ticket) {
    queue.advance(ticket);
  }

  /** Returns the latest operation, and needs no lock. */
  Point latest() {
    return new Point(this, submitted);
  }

  Point firstUnverified() {
    return new Point(this, Math.min(verified + 1, submitted));
  }

  long backlog() {
    return submitted - verified;
  }

  /** Takes note of what was just queued, and returns that. */
  Point queued() {
    submitted = queue.lastTicket();
    return latest();
  }

  /** Returns a point after all that is on the stream, whoever queued it. */
  Point mark() {
    queue().mark();
    return queued();
  }

  void verify(long ticket) {
    verified = Math.max(verified, ticket);
  }

  /** Makes later operations run after a point on any stream. */
  void follow(@Nullable Point earlier) {
    Point point = earlier == null ? null : earlier.current();
    if (point != null && point.lane != this && !point.isVerified()) {
      queue().waitFor(point.lane.queue, point.ticket);
      queued();
    }
  }

  /** Closes it, and has another stream wait for what is left. */
  void closeInto(Lane main) {
    Cleanup.all(() -> main.follow(mark()), () -> heir = main.latest(), queue::close);
  }
}
