package dev.lockstep.internal.ml.als;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.internal.ml.ops.Workers;
import dev.lockstep.internal.ml.ratings.OwnRatings;
import dev.lockstep.internal.ml.ratings.RatingLoader;
import dev.lockstep.internal.ml.ratings.Side;
import dev.lockstep.internal.ml.train.CheckpointSchedule;
import dev.lockstep.internal.ml.train.FakeDriver;
import dev.lockstep.testing.LocalRanks;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What must not change the factors: an attempt that was lost. */
@SuppressWarnings("serial") // Threads never serialise a lambda.
class AlternationTest {
  private static final int IDS = 6;
  private static final AlsSettings SETTINGS =
      new AlsSettings(
          3, 5, 0.1, false, 1, false, 2, 2, 7, new CheckpointSchedule.Policy(2, 0, false));

  @Test
  void theNextAttemptGoesOnFromTheCheckpointUnlessItsUsersDiffer() {
    List<Alternation.State> saved = new ArrayList<>();
    List<Integer> steps = new ArrayList<>();
    float[] whole = fit(0, Optional.empty(), saved, new ArrayList<>());
    Alternation.State first = saved.get(0);
    assertThat(first.iterations()).isEqualTo(2);

    assertThat(fit(0, Optional.of(first), new ArrayList<>(), steps)).isEqualTo(whole);
    assertThat(steps).containsExactly(3, 4, 5);

    steps.clear();
    fit(1, Optional.of(first), new ArrayList<>(), steps);
    assertThat(steps).containsExactly(1, 2, 3, 4, 5);
  }

  /** Every user rates every item. Returns the users' factors. */
  private static float[] fit(
      int firstId,
      Optional<Alternation.State> earlier,
      List<Alternation.State> saved,
      List<Integer> steps) {
    int[] ids = IntStream.range(firstId, firstId + IDS).toArray();
    Side side = new Side(RatingLoader.USERS, ids, new int[IDS], new int[] {0, IDS});
    int[] entries = new int[2 * IDS * IDS];
    Arrays.setAll(
        entries,
        at ->
            at % 2 == 0
                ? at / 2 % IDS
                : Float.floatToIntBits((float) (((at / 2 / IDS) * ((at / 2) % IDS)) % 5)));
    try (LocalRanks ranks = LocalRanks.onCpu(1)) {
      return ranks
          .run(
              comm -> {
                Communicator withDriver =
                    FakeDriver.withCheckpoints(comm, Alternation.State.class, earlier, saved);
                try (DeviceBuffer uploaded = comm.device().upload(entries);
                    Workers workers = new Workers(2, () -> {})) {
                  OwnRatings ratings =
                      new OwnRatings(
                          IntStream.rangeClosed(0, IDS).map(row -> row * IDS).toArray(), uploaded);
                  Alternation fit = new Alternation(withDriver, SETTINGS, List.of(side, side));
                  fit.run(
                      List.of(ratings, ratings),
                      new CpuAlsOps(SETTINGS, workers),
                      workers,
                      (step, most, loss) -> steps.add(step));
                  return fit.own(RatingLoader.USERS).values().toFloatArray();
                }
              })
          .get(0);
    }
  }
}
