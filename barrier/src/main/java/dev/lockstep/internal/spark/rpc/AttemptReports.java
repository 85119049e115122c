package dev.lockstep.internal.spark.rpc;

import dev.lockstep.internal.failure.Failure;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** What the ranks of one submitted stage have told the driver, until it is closed. Thread safe. */
public final class AttemptReports implements AutoCloseable {
  private final long id;
  private final Runnable onClose;
  private final AtomicReference<@Nullable Failure> failure = new AtomicReference<>();
  private @Nullable SavedCheckpoint checkpoint;
  private boolean ended;

  AttemptReports(long id, Runnable onClose) {
    this.id = id;
    this.onClose = onClose;
  }

  /** Returns the number by which the ranks' messages name the attempt. */
  public long id() {
    return id;
  }

  /** Returns the first failure that was reported. */
  public Optional<Failure> failure() {
    return Optional.ofNullable(failure.get());
  }

  /**
   * Returns the last checkpoint that was saved, and takes no more. A rank that is still running
   * would otherwise delete its file.
   */
  public synchronized Optional<SavedCheckpoint> endCheckpoints() {
    ended = true;
    return Optional.ofNullable(checkpoint);
  }

  void fail(Failure reported) {
    failure.compareAndSet(null, reported);
  }

  /** Returns the file that is no longer needed, or an empty name. */
  synchronized String save(SavedCheckpoint next) {
    if (ended) {
      return next.file();
    }
    String replaced = checkpoint == null ? "" : checkpoint.file();
    checkpoint = next;
    return replaced;
  }

  @Override
  public void close() {
    onClose.run();
  }
}
