package dev.lockstep.internal.comm;

import dev.lockstep.internal.config.Warnings;
import dev.lockstep.internal.failure.Failure;
import dev.lockstep.internal.failure.Wait;
import java.util.Optional;

/**
 * A rank's client for the driver that runs its job: it saves checkpoints and reports failures.
 * Thread safe.
 */
public interface DriverClient {
  /** Returns the number of this attempt of the job, from 0. */
  int attempt();

  /** Returns what earlier attempts saved last. */
  Optional<byte[]> checkpoint(Wait wait);

  void save(byte[] checkpoint, Wait wait);

  /** Passes on the stage's first failure. It waits only briefly, and never throws. */
  void report(Failure failure);

  /** On a task's thread, returns the exception with which its input turned out to be lost. */
  default Optional<Throwable> lostInput() {
    return Optional.empty();
  }

  /** The client in a user's own barrier stage, which has no Lockstep job on the driver. */
  record None(int attempt) implements DriverClient {
    @Override
    public Optional<byte[]> checkpoint(Wait wait) {
      return Optional.empty();
    }

    @Override
    public void save(byte[] checkpoint, Wait wait) {
      Warnings.once("saveCheckpoint() has no effect outside Lockstep's run() and foreach().");
    }

    @Override
    public void report(Failure failure) {
      // The task's exception is all that the driver gets.
    }
  }
}
