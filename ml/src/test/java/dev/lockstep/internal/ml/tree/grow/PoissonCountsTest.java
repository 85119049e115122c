package dev.lockstep.internal.ml.tree.grow;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.apache.commons.math3.distribution.PoissonDistribution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PoissonCountsTest {
  @ParameterizedTest
  @CsvSource({"1,0", "1,-7", "0.63,4294967301", "0.0019,2", "0.001,3", "0.0004,4"})
  void theSamplesAreThoseOfCommonsMath(double mean, long seed) {
    PoissonDistribution stock = new PoissonDistribution(mean);
    stock.reseedRandomGenerator(seed);
    int[] expected = stock.sample(100_000);
    assertThat(expected).contains(0, 1);
    assertThat(IntStream.generate(new PoissonCounts(mean, seed)).limit(expected.length).toArray())
        .isEqualTo(expected);
  }
}
