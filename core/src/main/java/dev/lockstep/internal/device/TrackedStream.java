package dev.lockstep.internal.device;

import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.util.Cleanup;
import org.jspecify.annotations.Nullable;

/** A stream as one task sees it. The device's lock guards what is not volatile. */
public final class TrackedStream {
  /** An operation on a stream. */
  public record Point(TrackedStream stream, long sequence) {
    public boolean isVerified() {
      return sequence <= stream.verified;
    }

    /** A closed stream cannot be asked, so a point on the one that waits for it stands in. */
    public Point current() {
      Point successor = stream.successor;
      return successor == null || isVerified() ? this : successor;
    }
  }

  private final BackendStream backendStream;

  /** Operations up to this sequence number are known to have succeeded. */
  private volatile long verified;

  private volatile long submitted;
  private volatile @Nullable Point successor;

  /** The stream must be idle, as far as its sequence numbers go. */
  public TrackedStream(BackendStream backendStream, long verified) {
    this.backendStream = backendStream;
    this.verified = verified;
    this.submitted = verified;
  }

  /** Throws if it is closed. */
  public BackendStream backendStream() {
    if (successor != null) {
      throw new IllegalStateException(
          "The stream is closed. Close a stream only after its last use.");
    }
    return backendStream;
  }

  /** Needs no lock. */
  public void advance(long sequence) {
    backendStream.advance(sequence);
  }

  /** Returns the latest operation, and needs no lock. */
  public Point latest() {
    return new Point(this, submitted);
  }

  public Point firstUnverified() {
    return new Point(this, Math.min(verified + 1, submitted));
  }

  public long backlog() {
    return submitted - verified;
  }

  /** Takes note of what was just queued, and returns that. */
  public Point queued() {
    submitted = backendStream.lastSequence();
    return latest();
  }

  /** Returns a point after all that is on the stream, whoever queued it. */
  public Point mark() {
    backendStream().mark();
    return queued();
  }

  public void verify(long sequence) {
    verified = Math.max(verified, sequence);
  }

  /** Makes later operations run after a point on any stream. */
  public void follow(@Nullable Point earlier) {
    Point point = earlier == null ? null : earlier.current();
    if (point != null && point.stream != this && !point.isVerified()) {
      backendStream().waitFor(point.stream.backendStream, point.sequence);
      queued();
    }
  }

  /** Closes it, and has another stream wait for what is left. */
  public void closeInto(TrackedStream main) {
    Cleanup.all(() -> main.follow(mark()), () -> successor = main.latest(), backendStream::close);
  }
}
