package dev.lockstep.internal.ml.train;

import static dev.lockstep.internal.ml.train.HeapBudget.Place.DRIVER;
import static dev.lockstep.internal.ml.train.HeapBudget.Place.EXECUTOR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.internal.ml.data.RowStats;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.lang3.SerializationUtils;
import org.junit.jupiter.api.Test;

/** The account of a heap of 1 GiB, and what is kept out of it. */
class HeapBudgetTest {
  private static final Footprint FIT = new Footprint("The fit", "shrink it", 0, 0, 0, 0, 0, 0, 0);

  private final AtomicLong cached = new AtomicLong();
  private final HeapBudget heap = new HeapBudget(1 << 30, cached::get);

  @Test
  void aRefusalHasTheSizesAndTheFixes() {
    assertThatThrownBy(() -> reserve("a", EXECUTOR, 900))
        .hasMessage(
            "The fit needs about 900.0 MiB of heap on each executor, where fits can use 723.2 MiB"
                + " of 1024.0 MiB. Raise memory, or shrink it.");
  }

  @Test
  void ranksAndFitsThatShareAJvmAddUpUntilTheyEnd() {
    HeapBudget.Reservation first = reserve("a", EXECUTOR, 400);
    for (String fit : List.of("a", "b")) {
      assertThatThrownBy(() -> reserve(fit, EXECUTOR, 400))
          .hasMessageContaining("Other ranks or fits there hold 400.0 MiB");
    }
    first.close();
    assertThatCode(() -> reserve("b", EXECUTOR, 700)).doesNotThrowAnyException();
  }

  @Test
  void aReservationGrowsUntilItsWholeIsRefused() {
    HeapBudget.Reservation held = reserve("a", EXECUTOR, 100);
    held.grow(400 << 20);
    assertThatThrownBy(() -> reserve("b", EXECUTOR, 400)).hasMessageContaining("hold 500.0 MiB");
    assertThatThrownBy(() -> held.grow(400 << 20)).hasMessageContaining("needs about 900.0 MiB");
  }

  @Test
  void aFitsDriverAndRanksTakeTurnsInOneJvm() {
    reserve("a", DRIVER, 600);
    reserve("a", EXECUTOR, 500).close();
    assertThatThrownBy(() -> reserve("b", DRIVER, 200))
        .hasMessageContainingAll("on the driver", "hold 600.0 MiB");
  }

  @Test
  void cachedDataCountsButLeavesRoomForASmallFit() {
    cached.set(900 << 20);
    assertThatThrownBy(() -> reserve("a", EXECUTOR, 100))
        .hasMessageContaining("Cached data takes 900.0 MiB");
    assertThatCode(() -> reserve("a", EXECUTOR, 40)).doesNotThrowAnyException();
  }

  @Test
  void aPartitionsStatsHoldsOnlyItsOwnClasses() {
    double[] byClass = new double[1 << 20];
    byClass[3] = 1;
    byClass[1_000_000] = 2;
    RowStats partition = new RowStats();
    partition.setClassWeights(byClass);
    assertThat(SerializationUtils.serialize(partition).length).isLessThan(1000);
    double[] all = RowStats.of(List.of(partition, new RowStats(), partition)).classWeights();
    assertThat(new double[] {all.length, all[3], all[1_000_000]}).containsExactly(1_000_001, 2, 4);
  }

  private HeapBudget.Reservation reserve(String fit, HeapBudget.Place place, long mebibytes) {
    return heap.reserve(fit, place, mebibytes << 20, FIT, "memory");
  }
}
