package dev.lockstep.internal.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.internal.Options;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Watch;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class SeatQueueTest {
  private final Seating seating = Seating.onCpus(List.of(SeatingTest.executor("0", "a", 2)));
  private final SeatQueue queue = new SeatQueue();

  @Test
  void aSmallJobDoesNotOvertakeALargeOneThatWaits() throws Exception {
    SeatQueue.Booking running = book(1, "1h", () -> {});
    CountDownLatch waiting = new CountDownLatch(1);
    CompletableFuture<SeatQueue.Booking> large =
        CompletableFuture.supplyAsync(() -> book(2, "1h", waiting::countDown));
    waiting.await();
    assertThatThrownBy(() -> book(1, "1ms", () -> {})).isInstanceOf(LockstepTimeoutException.class);
    running.close();
    assertThat(large.get().seats()).hasSize(2);
  }

  @Test
  void aJobThatGaveUpHoldsNoOneBack() {
    book(1, "1h", () -> {});
    assertThatThrownBy(() -> book(2, "1ms", () -> {})).hasMessageContaining("queueTimeout");
    assertThat(book(1, "1ms", () -> {}).seats()).hasSize(1);
  }

  private SeatQueue.Booking book(int ranks, String limit, Runnable onWait) {
    Options options = Options.DEFAULTS.with("queueTimeout", limit);
    return queue.book(
        seating,
        ranks,
        Watch.of("The driver", options, Setting.QUEUE_TIMEOUT, onWait).start("seats"));
  }
}
