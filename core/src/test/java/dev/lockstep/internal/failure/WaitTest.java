package dev.lockstep.internal.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.LockstepException;
import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.internal.config.Setting;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class WaitTest {
  private final AtomicLong now = new AtomicLong();
  private final WaitPolicy policy =
      new WaitPolicy("Rank 3", Setting.TIMEOUT, Duration.ofSeconds(30), now::get, () -> {});

  @Test
  void endsAtItsDeadlineAndNamesTheSetting() {
    Wait wait = policy.start("rank 1");
    now.addAndGet(Duration.ofSeconds(30).toNanos() - 1);
    wait.check();
    now.incrementAndGet();
    assertThatThrownBy(wait::pause)
        .isInstanceOf(LockstepTimeoutException.class)
        .hasMessageContainingAll(
            "Rank 3 timed out after 30s waiting for rank 1", "spark.lockstep.timeout");
  }

  @Test
  void endsAtAnInterruptAndKeepsIt() {
    Thread.currentThread().interrupt();
    assertThatThrownBy(policy.start("rank 1")::check).hasMessageContaining("interrupted");
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void aKnownFailureComesBeforeTheTimeout() {
    Wait wait =
        policy
            .and(
                () -> {
                  throw new LockstepException("rank 1 died");
                })
            .start("rank 1");
    now.addAndGet(Duration.ofMinutes(1).toNanos());
    assertThatThrownBy(wait::check).hasMessage("rank 1 died");
  }
}
