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
  private volatile byte @Nullable [] checkpoint;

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

  /** Returns the last checkpoint that was saved. */
  public Optional<byte[]> checkpoint() {
    return Optional.ofNullable(checkpoint);
  }

  void fail(Failure reported) {
    failure.compareAndSet(null, reported);
  }

  void save(byte[] state) {
    checkpoint = state;
  }

  @Override
  public void close() {
    onClose.run();
  }
}
