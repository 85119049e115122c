package dev.lockstep.internal.ml.factors;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Comparator;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HeapTopScoresTest {
  @ParameterizedTest
  @CsvSource({"1,1,1", "3,700,10", "300,257,257", "2,600,300"})
  void itKeepsWhatSortingWould(int rows, int candidates, int wanted) {
    Random random = new Random(candidates);
    float[] all = new float[candidates];
    for (int i = 0; i < candidates; i++) {
      all[i] = (float) random.nextGaussian();
    }
    float[] factors = new float[rows];
    for (int row = 0; row < rows; row++) {
      factors[row] = row % 2 == 0 ? 2 : -1;
    }
    long[] best = new HeapTopScores(all, 1, wanted).of(factors);
    for (int row = 0; row < rows; row++) {
      float factor = factors[row];
      assertThat(
              Arrays.stream(best, row * wanted, (row + 1) * wanted)
                  .boxed()
                  .sorted(Comparator.comparing(TopScores::scoreOf).reversed())
                  .map(Long::intValue)
                  .toList())
          .isEqualTo(
              IntStream.range(0, candidates)
                  .boxed()
                  .sorted(Comparator.comparing(place -> -factor * all[place]))
                  .limit(wanted)
                  .toList());
    }
  }

  @Test
  void entriesSortByFallingScoreOfEitherSignAndThenByPlace() {
    float[] scores = {-3, 0, 2.5f, -0.5f, 2.5f, Float.NEGATIVE_INFINITY, 1e-9f};
    long[] entries = new long[scores.length];
    Arrays.setAll(entries, i -> ((long) Float.floatToIntBits(scores[i]) << Integer.SIZE) | i);
    TopScores.sort(entries, 0, entries.length);
    assertThat(Arrays.stream(entries).mapToInt(entry -> (int) entry))
        .containsExactly(2, 4, 6, 1, 3, 0, 5);
    assertThat(Arrays.stream(entries).mapToObj(TopScores::scoreOf))
        .containsExactly(2.5f, 2.5f, 1e-9f, 0f, -0.5f, -3f, Float.NEGATIVE_INFINITY);
  }
}
