package dev.lockstep.internal.ml.pca;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.ml.train.LocalRows;
import dev.lockstep.testing.LocalRanks;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A wide PCA that starts while another in the same JVM is in the middle of its search. */
class LanczosTest {
  private static final List<List<LocalRows.Row>> PARTITIONS =
      List.of(LocalRows.random(1, 50, 30, false), LocalRows.random(2, 50, 30, true));

  private final CompletableFuture<Void> resume = new CompletableFuture<>();
  private CompletableFuture<Components> first;

  @BeforeEach
  void startASearchThatStalls() {
    CompletableFuture<Void> searching = new CompletableFuture<>();
    LocalRows rows =
        new LocalRows(PARTITIONS)
            .beforeEachPass(
                (rank, scorer) -> {
                  searching.complete(null);
                  resume.join();
                });
    first =
        CompletableFuture.supplyAsync(
            () -> rows.fit(new Lanczos(2), 1), body -> new Thread(body).start());
    searching.join();
  }

  @AfterEach
  void endIt() {
    resume.complete(null);
    first.join();
  }

  @Test
  void itsPeersWaitForLongerThanTheTimeout() {
    try (LocalRanks ranks = LocalRanks.onCpu(2)) {
      var second =
          ranks.start(Map.of("timeout", "2s"), new LocalRows(PARTITIONS).onRank(new Lanczos(2)));
      assertThatThrownBy(() -> second.get(1).get(3, TimeUnit.SECONDS))
          .isInstanceOf(TimeoutException.class);
      resume.complete(null);
      assertThat(second.get(0).join().orElseThrow().vectors())
          .containsExactly(first.join().vectors(), within(1e-8));
    }
  }

  @Test
  void aKillEndsItsWait() {
    try (LocalRanks ranks = LocalRanks.onCpu(1)) {
      var second = ranks.start(Map.of(), new LocalRows(PARTITIONS).onRank(new Lanczos(2))).get(0);
      assertThatThrownBy(() -> second.get(500, TimeUnit.MILLISECONDS))
          .isInstanceOf(TimeoutException.class);
      ranks.killed.set(true);
      assertThat(second)
          .failsWithin(Duration.ofSeconds(30))
          .withThrowableThat()
          .withCauseInstanceOf(LockstepException.class);
    }
  }
}
