package dev.lockstep.internal.device;

import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.util.Cleanup;
import org.jspecify.annotations.Nullable;

/**
 * A backend's stream, with how far one task has submitted to it and how far it is known to have
 * succeeded. Methods that queue or verify need the device's lock; those that read a position do
 * not.
 */
public final class TrackedStream {
  /** A position on a stream: the end of the operation with this sequence number. */
  public record Point(TrackedStream stream, long sequence) {
    /** Returns whether it stands for an operation that was captured, and so is on no stream. */
    public boolean isCaptured() {
      return sequence < 0;
    }

    public boolean isVerified() {
      return sequence <= stream.verified;
    }

    /**
     * Returns the point to poll. A closed stream cannot be polled, so for it that is a point on the
     * main stream, which waits for it.
     */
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

  /** Starts to track a stream whose operations up to {@code verified} are all finished. */
  public TrackedStream(BackendStream backendStream, long verified) {
    this.backendStream = backendStream;
    this.verified = verified;
    this.submitted = verified;
  }

  /** Returns the backend's stream, and throws if it is closed. */
  public BackendStream backendStream() {
    if (successor != null) {
      throw new IllegalStateException(
          "The stream is closed. Close a stream only after its last use.");
    }
    return backendStream;
  }

  /** See {@link BackendStream#advance}. Call it without the device's lock. */
  public void advance(long sequence) {
    backendStream.advance(sequence);
  }

  /** Returns the point after the latest operation. */
  public Point latest() {
    return new Point(this, submitted);
  }

  /** Returns the stand-in for the point of a captured operation. */
  public Point captured() {
    return new Point(this, -1);
  }

  public Point firstUnverified() {
    return new Point(this, Math.min(verified + 1, submitted));
  }

  /** Returns how many operations are not yet known to have succeeded. */
  public long backlog() {
    return submitted - verified;
  }

  /** Records what was just queued on the backend's stream, and returns the point after it. */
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

  /** Closes the stream, and makes the main stream wait for what is left on it. */
  public void closeInto(TrackedStream main) {
    Cleanup.all(() -> main.follow(mark()), () -> successor = main.latest(), backendStream::close);
  }
}
