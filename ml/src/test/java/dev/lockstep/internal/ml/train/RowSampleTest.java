package dev.lockstep.internal.ml.train;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.apache.spark.util.random.BernoulliSampler;
import org.apache.spark.util.random.SamplingUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.reflect.ClassTag$;

/** The sample against Spark's own sampler, which is asked about every row. */
class RowSampleTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 40, 300, 500, 990})
  void itDrawsTheRowsOfSparksSampler(int count) {
    long[] partitions = {400, 0, 1, 599};
    double fraction = SamplingUtils.computeFractionForSampleSize(count, 1000, false);
    for (long seed = 0; seed < 20; seed++) {
      Random random = new Random(seed);
      Random seeds = new Random(random.nextInt());
      List<Long> expected = new ArrayList<>();
      long number = 0;
      for (long rows : partitions) {
        BernoulliSampler<Object> sampler =
            new BernoulliSampler<>(fraction, ClassTag$.MODULE$.Any());
        sampler.setSeed(seeds.nextLong());
        for (long end = number + rows; number < end; number++) {
          if (sampler.sample() > 0) {
            expected.add(number);
          }
        }
      }
      Collections.shuffle(expected, random);
      assertThat(RowSample.draw(partitions, count, seed)).isEqualTo(expected.subList(0, count));
    }
  }

  @Test
  void itDoesNotVisitEachOfTenTrillionRows() {
    long[] partitions = new long[10_000];
    Arrays.fill(partitions, 1_000_000_000);
    assertThat(RowSample.draw(partitions, 100, 1)).hasSize(100).doesNotHaveDuplicates();
  }
}
