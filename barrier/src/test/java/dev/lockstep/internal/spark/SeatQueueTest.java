package dev.lockstep.internal.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.internal.Options;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Wait;
import dev.lockstep.internal.Watch;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.LongFunction;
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

  @Test
  void aTaskSlotIsFreeOnceItsRankHasReturned() {
    SeatQueue.Booking first = book(2, "1h", () -> {});
    first.returned(1);
    assertThat(book(1, "1ms", () -> {}).seats()).containsExactly(first.seats().get(1));
    first.close();
    assertThatThrownBy(() -> book(2, "1ms", () -> {})).isInstanceOf(LockstepTimeoutException.class);
  }

  @Test
  void dataOnOneExecutorRunsInAnyOfItsSlotsButInOneJobAtATime() {
    List<Seat> home = seating.seats().subList(0, 1);
    LongFunction<SeatQueue.Booking> over =
        data ->
            queue.book(
                new SeatQueue.Request(seating, 1, home, Set.of(data), false),
                within("1ms", () -> {}));
    over.apply(1);
    assertThatThrownBy(() -> over.apply(1)).isInstanceOf(LockstepTimeoutException.class);
    assertThat(over.apply(2).seats()).isEqualTo(home);
    assertThatThrownBy(() -> over.apply(3)).isInstanceOf(LockstepTimeoutException.class);
  }

  @Test
  void aJobFromInsideATaskOvertakesOneThatWaitsForThatTask() throws Exception {
    SeatQueue.Booking outer = book(1, "1h", () -> {});
    CountDownLatch waiting = new CountDownLatch(1);
    CompletableFuture<SeatQueue.Booking> large =
        CompletableFuture.supplyAsync(() -> book(2, "1h", waiting::countDown));
    waiting.await();
    queue
        .book(new SeatQueue.Request(seating, 1, List.of(), Set.of(), true), within("1ms", () -> {}))
        .close();
    outer.close();
    assertThat(large.get().seats()).hasSize(2);
  }

  private SeatQueue.Booking book(int ranks, String limit, Runnable onWait) {
    return queue.book(
        new SeatQueue.Request(seating, ranks, List.of(), Set.of(), false), within(limit, onWait));
  }

  private static Wait within(String limit, Runnable onWait) {
    Options options = Options.DEFAULTS.with("queueTimeout", limit);
    return Watch.of("The driver", options, Setting.QUEUE_TIMEOUT, onWait).start("seats");
  }
}
