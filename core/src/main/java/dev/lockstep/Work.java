package dev.lockstep;

import java.time.Duration;
import java.util.concurrent.CompletionStage;

/** A call that was started. Later uses of its buffers run after it, so waiting is optional. */
public interface Work {
  /**
   * Waits until this rank's part is done.
   *
   * @throws LockstepTimeoutException after the {@code timeout} option's time
   * @throws LockstepException if a rank failed, the task was killed or the thread was interrupted
   */
  void await();

  /**
   * Waits like {@link #await()}, but for no longer than this. Giving up harms nothing: the call
   * goes on.
   *
   * @return whether this rank's part is done
   */
  boolean await(Duration limit);

  /**
   * Returns whether this rank's part is done, without waiting for it.
   *
   * @throws LockstepException if it has failed
   */
  boolean isDone();

  /** Returns a stage that ends as {@link #await()} would. Its actions run on another thread. */
  CompletionStage<Void> completion();

  /**
   * Makes what is queued on the stream from now on wait for this call. The caller does not wait.
   */
  void orderBefore(DeviceStream stream);
}
