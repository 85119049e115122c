package dev.lockstep.internal.spark.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.LockstepTimeoutException;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.LongFunction;
import org.junit.jupiter.api.Test;

class SlotAllocatorTest {
  private final SlotOffers offers =
      SlotOffers.onCpus(List.of(SlotOffersTest.executor("0", "a", 2)));
  private final SlotAllocator queue = new SlotAllocator();

  @Test
  void aSmallJobDoesNotOvertakeALargeOneThatWaits() throws Exception {
    SlotAllocator.Booking running = book(1, "1h", () -> {});
    CountDownLatch waiting = new CountDownLatch(1);
    CompletableFuture<SlotAllocator.Booking> large =
        CompletableFuture.supplyAsync(() -> book(2, "1h", waiting::countDown));
    waiting.await();
    assertThatThrownBy(() -> book(1, "1ms", () -> {})).isInstanceOf(LockstepTimeoutException.class);
    running.close();
    assertThat(large.get().slots()).hasSize(2);
  }

  @Test
  void aJobThatGaveUpHoldsNoOneBack() {
    book(1, "1h", () -> {});
    assertThatThrownBy(() -> book(2, "1ms", () -> {})).hasMessageContaining("queueTimeout");
    assertThat(book(1, "1ms", () -> {}).slots()).hasSize(1);
  }

  @Test
  void aTaskSlotIsFreeOnceItsRankHasReturned() {
    SlotAllocator.Booking first = book(2, "1h", () -> {});
    first.returned(1);
    assertThat(book(1, "1ms", () -> {}).slots()).containsExactly(first.slots().get(1));
    first.close();
    assertThatThrownBy(() -> book(2, "1ms", () -> {})).isInstanceOf(LockstepTimeoutException.class);
  }

  @Test
  void dataOnOneExecutorRunsInAnyOfItsSlotsButInOneJobAtATime() {
    List<RankSlot> home = offers.slots().subList(0, 1);
    LongFunction<SlotAllocator.Booking> over =
        data ->
            queue.book(
                new SlotAllocator.Request(offers, 1, home, Set.of(data), false),
                within("1ms", () -> {}));
    over.apply(1);
    assertThatThrownBy(() -> over.apply(1)).isInstanceOf(LockstepTimeoutException.class);
    assertThat(over.apply(2).slots()).isEqualTo(home);
    assertThatThrownBy(() -> over.apply(3)).isInstanceOf(LockstepTimeoutException.class);
  }

  @Test
  void aJobFromInsideATaskOvertakesOneThatWaitsForThatTask() throws Exception {
    SlotAllocator.Booking outer = book(1, "1h", () -> {});
    CountDownLatch waiting = new CountDownLatch(1);
    CompletableFuture<SlotAllocator.Booking> large =
        CompletableFuture.supplyAsync(() -> book(2, "1h", waiting::countDown));
    waiting.await();
    queue
        .book(
            new SlotAllocator.Request(offers, 1, List.of(), Set.of(), true),
            within("1ms", () -> {}))
        .close();
    outer.close();
    assertThat(large.get().slots()).hasSize(2);
  }

  private SlotAllocator.Booking book(int ranks, String limit, Runnable onWait) {
    return queue.book(
        new SlotAllocator.Request(offers, ranks, List.of(), Set.of(), false),
        within(limit, onWait));
  }

  private static Wait within(String limit, Runnable onWait) {
    Options options = Options.DEFAULTS.with("queueTimeout", limit);
    return WaitPolicy.of("The driver", options, Setting.QUEUE_TIMEOUT, onWait).start("slots");
  }
}
