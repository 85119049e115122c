package dev.lockstep.internal.ml.tree.grow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.CheckpointSchedule;
import dev.lockstep.internal.ml.train.FakeDriver;
import dev.lockstep.internal.ml.train.LocalRows;
import dev.lockstep.internal.ml.tree.ops.BoostingLoss;
import dev.lockstep.testing.LocalRanks;
import dev.lockstep.testing.Ranks;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What must not change the trees: where the rows lie, and an attempt that was lost. */
@SuppressWarnings("serial") // Threads never serialise a lambda.
class GrowingTest {
  private static final int TREES = 8;
  private static final int ROWS = 900;

  private static LocalRows rows(long seed) {
    return new LocalRows(
        List.of(
            LocalRows.random(seed, 600, 7, false),
            List.of(),
            LocalRows.random(seed + 1, 300, 7, true)));
  }

  private static Algorithm<ArrayList<GrownTree>> algorithm(boolean boosted, int treesAtOnce) {
    TreeSettings settings =
        new TreeSettings(
            TREES,
            boosted ? 0 : 2,
            false,
            Map.of(),
            4,
            16,
            1,
            0,
            0,
            "sqrt",
            0.8,
            !boosted,
            5,
            1 << 20,
            true,
            new CheckpointSchedule.Policy(3, 0, false));
    return boosted
        ? new Boosting(settings, BoostingLoss.LOGISTIC, 0.2, false, 0)
        : new Forest(settings, (long) treesAtOnce * ROWS);
  }

  private static void assertSame(List<GrownTree> actual, List<GrownTree> expected) {
    assertThat(expected).hasSize(TREES).allMatch(tree -> tree.size() > 5);
    assertThat(actual).usingRecursiveComparison().isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"true,1", "true,2", "false,3", "false,4"})
  void partitionsMayBeCutAmongRanksAndStreamed(boolean boosted, long seed) {
    // Each rank has a run of each partition's blocks, as after balancing.
    LocalRows cut =
        rows(seed)
            .placed((partition, block, ranks) -> Math.min(ranks - 1, block / 2))
            .streamed(true);
    assertSame(cut.fit(algorithm(boosted, TREES), 3), rows(seed).fit(algorithm(boosted, TREES), 1));
  }

  @Test
  void thePartsOfAForestDrawOtherRows() {
    List<GrownTree> trees = rows(5).fit(algorithm(false, 3), 2);
    assertThat(trees.stream().map(tree -> Arrays.toString(tree.stats())))
        .hasSize(TREES)
        .doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theNextAttemptGoesOnFromTheCheckpoint(boolean boosted) {
    List<Checkpoints.State> saved = new ArrayList<>();
    List<GrownTree> whole = fit(rows(6), boosted, 1, Optional.empty(), saved);
    Checkpoints.State first = saved.get(0);
    assertThat(first.trees()).hasSize(3);

    // A tree that was grown again would not have this mark.
    first.trees().get(2).gains()[0] = whole.get(2).gains()[0] = 1234;
    assertSame(fit(rows(6), boosted, 2, Optional.of(first), new ArrayList<>()), whole);
  }

  @Test
  void rowsThatAreLoadedAgainKeepTheSavedTreesBins() {
    List<Checkpoints.State> saved = new ArrayList<>();
    fit(rows(6), true, 1, Optional.empty(), saved);
    double[][] first = saved.get(0).thresholds();
    List<Checkpoints.State> anew = new ArrayList<>();
    fit(rows(7), true, 1, Optional.empty(), anew);
    assertThat(Arrays.deepEquals(anew.get(0).thresholds(), first)).isFalse();

    for (GrownTree tree : fit(rows(7), true, 2, Optional.of(saved.get(0)), new ArrayList<>())) {
      for (int node = 0; node < tree.size(); node++) {
        if (tree.lefts()[node] > 0) {
          assertThat(tree.thresholds()[node])
              .isEqualTo(first[tree.features()[node]][tree.tests()[node]]);
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theResultIsCheckedAsItGrows(boolean boosted) {
    List<Double> sizes = new ArrayList<>();
    List<GrownTree> trees = rows(6).checkingResult(sizes::add).fit(algorithm(boosted, 3), 1);
    assertThat(sizes)
        .hasSizeGreaterThan(1)
        .isSorted()
        .endsWith((double) trees.stream().mapToLong(GrownTree::bytes).sum());
  }

  /** Fits with a driver that has a checkpoint, and that keeps the new ones. */
  private static List<GrownTree> fit(
      LocalRows rows,
      boolean boosted,
      int size,
      Optional<Checkpoints.State> earlier,
      List<Checkpoints.State> saved) {
    Ranks.Body<Optional<ArrayList<GrownTree>>> body = rows.onRank(algorithm(boosted, 3));
    try (LocalRanks ranks = LocalRanks.onCpu(size)) {
      return ranks
          .run(
              comm ->
                  body.call(
                      FakeDriver.withCheckpoints(comm, Checkpoints.State.class, earlier, saved)))
          .get(0)
          .orElseThrow();
    }
  }
}
