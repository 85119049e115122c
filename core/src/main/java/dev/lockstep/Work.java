package dev.lockstep;

/** A collective that was started. Later calls run after it, so waiting for it is optional. */
public interface Work {
  /**
   * Waits until this rank's part is done.
   *
   * @throws LockstepTimeoutException after the {@code timeout} option's time
   * @throws LockstepException if a rank failed, the task was killed or the thread was interrupted
   */
  void await();

  /**
   * Returns whether this rank's part is done, without waiting for it.
   *
   * @throws LockstepException if it has failed
   */
  boolean isDone();
}
