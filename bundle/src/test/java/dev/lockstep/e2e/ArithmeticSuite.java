package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.data.TileSizes;
import dev.lockstep.internal.ml.fit.FitRunner;
import dev.lockstep.internal.ml.kmeans.Distances;
import dev.lockstep.internal.ml.linear.Huber;
import dev.lockstep.internal.ml.linear.LeastSquares;
import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.ml.logistic.Logistic;
import dev.lockstep.internal.ml.ops.Passes;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.svc.Hinge;
import dev.lockstep.internal.ml.train.Algorithm;
import dev.lockstep.internal.ml.train.FitContext;
import dev.lockstep.internal.ml.train.Footprint;
import dev.lockstep.ml.PCA;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each backend's sums against plain loops, at the widths where its code takes another path. */
class ArithmeticSuite {
  private static final int ROWS = 700;
  private static final int CLASSES = 3;

  @ParameterizedTest
  @CsvSource({
    "1,DENSE,2,",
    "7,MIXED,40,256k",
    "33,SPARSE,9,",
    "40,DENSE,3,256k",
    "513,MIXED,5,",
    "1100,DENSE,3,",
    "1533,SPARSE,3,",
    "1534,SPARSE,9,1m",
    "4200,DENSE,3,",
    "8200,MIXED,3,"
  })
  void sumsAreThoseOfPlainLoops(int features, RandomRows.Form form, int centres, String cap) {
    int count = features > 1000 ? 70 : ROWS;
    List<Row> rows = Check.rows(features, form, count);
    PCA settings = new PCA().setRanks(1).setOption("maxDeviceMemory", cap == null ? "auto" : cap);
    try (FitRunner runner =
        FitRunner.on(
            Frames.of(rows, 3),
            new Columns("features", "label", true, "weight"),
            settings,
            0.05,
            Passes.Forecast.NONE)) {
      TileSizes sizes = runner.stats().sizes();
      assertThat(sizes.stored())
          .as("tiles of floats and of doubles")
          .isStrictlyBetween(sizes.total() / 2, sizes.total());
      assertThat(runner.<Boolean>run(new Check(features, form, count, Math.max(CLASSES, centres))))
          .isTrue();
    }
  }

  /** It runs on the rank, where it makes the rows again. */
  private record Check(int d, RandomRows.Form form, int count, int outputs)
      implements Algorithm<Boolean> {
    static List<Row> rows(int d, RandomRows.Form form, int count) {
      return RandomRows.mostlyFloats(RandomRows.of(d, count, d, CLASSES, form));
    }

    @Override
    public Footprint footprint(RowStats stats) {
      return new Footprint("The check", "check less", 1, 1, 1, 0, 0, 0, 0);
    }

    @Override
    public Optional<Boolean> fit(FitContext context) {
      PlainSums plain = new PlainSums(rows(d, form, count));
      RowOps local = context.local();
      Random random = new Random(d);
      double[] shift = random.doubles(d + 2).map(value -> value < 0.5 ? 0 : value).toArray();
      double[] moments =
          context.sum(RowOps.MOMENTS * d, sums -> local.moments(Arrays.copyOf(shift, d), sums));
      plain.assertMoments(moments, shift);
      if (d <= 513) {
        double[] factor = new double[shift.length * shift.length];
        Arrays.setAll(
            factor,
            i ->
                i % shift.length == i / shift.length
                    ? 2
                    : i % shift.length < i / shift.length ? random.nextDouble() / d : 0);
        plain.assertGram(
            context.sum(factor.length, sums -> local.gram(shift, null, sums)), shift, null);
        plain.assertGram(
            context.sum(factor.length, sums -> local.gram(shift, factor, sums)), shift, factor);
      }
      List<double[]> centres =
          Stream.generate(() -> random.doubles(d, -2, 3).toArray()).limit(outputs).toList();
      double[] coefficients = random.doubles(d, -0.1, 0.1).toArray();
      double[] offset = {random.nextDouble()};
      Map<Scorer, PlainSums.Formula> cases = new LinkedHashMap<>();
      cases.put(new Scorer(LeastSquares.LOSS, coefficients, offset), PlainSums::squared);
      cases.put(new Scorer(FitContext.PROJECTION, coefficients, offset), PlainSums::projection);
      cases.put(new Scorer(Logistic.BINOMIAL, coefficients, offset), PlainSums::binomial);
      cases.put(new Scorer(Hinge.LOSS, coefficients, offset), PlainSums::hinge);
      cases.put(
          new Scorer(Huber.LOSS, coefficients, offset, new double[] {0.6, 1.4}),
          PlainSums.huber(0.6, 1.4));
      cases.put(
          new Scorer(
              Logistic.MULTINOMIAL,
              random.doubles((long) d * outputs, -0.1, 0.1).toArray(),
              random.doubles(outputs).toArray()),
          PlainSums::multinomial);
      cases.put(Distances.euclidean(centres), PlainSums.nearest(centres, false));
      // Short rows may be all zeros, and then have no angle.
      if ((form == RandomRows.Form.DENSE && d > 1) || d > 100) {
        cases.put(Distances.cosine(centres), PlainSums.nearest(centres, true));
      }
      cases.forEach(
          (scorer, formula) -> {
            double[] totals = context.accumulate(scorer);
            plain.assertSums(local, scorer, formula, totals);
            assertThat(context.accumulate(scorer))
                .as("the bits of a second pass")
                .isEqualTo(totals);
          });
      return Optional.of(true);
    }
  }
}
