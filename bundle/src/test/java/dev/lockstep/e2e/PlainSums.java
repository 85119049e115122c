package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.Scorer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Row;

/** What {@link RowOps} must give, in the plainest way. */
record PlainSums(List<Row> rows) {
  private static final double TOLERANCE = 1e-9;

  /** A row's results, without its weight. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Results(double loss, double detail, double... slopes) {}

  /** A loss, from a row's features, label and scores. */
  interface Formula {
    Results of(double[] x, double y, double[] s);
  }

  PlainSums {
    rows = rows.stream().filter(row -> weight(row) > 0).toList();
  }

  /** Whether a zero counts as stored is up to the tile, so this adds those that did not. */
  void assertMoments(double[] actual, double[] shift) {
    int d = actual.length / RowOps.MOMENTS;
    double[] expected = new double[3 * d];
    for (Row row : rows) {
      double[] x = features(row);
      for (int j = 0; j < d; j++) {
        expected[3 * j] += weight(row) * (x[j] - shift[j]);
        expected[3 * j + 1] += weight(row) * Math.pow(x[j] - shift[j], 2);
        expected[3 * j + 2] += x[j] != 0 ? 1 : 0;
      }
    }
    double weight = rows.stream().mapToDouble(PlainSums::weight).sum();
    for (int j = 0; j < d; j++) {
      double unstored = weight - actual[4 * j + 2];
      assertClose(actual[4 * j] - unstored * shift[j], expected[3 * j]);
      assertClose(actual[4 * j + 1] + unstored * shift[j] * shift[j], expected[3 * j + 1]);
      assertThat(actual[4 * j + 3]).isBetween(expected[3 * j + 2], (double) rows.size());
    }
  }

  void assertGram(double[] actual, double[] shift, double[] factor) {
    int n = shift.length;
    double[] expected = new double[n * n];
    for (Row row : rows) {
      double[] x = features(row);
      double[] z = new double[n];
      for (int j = 0; j < n; j++) {
        z[j] = (j == 0 ? 1 : j == n - 1 ? row.getDouble(0) : x[j - 1]) - shift[j];
        for (int i = 0; factor != null && i < j; i++) {
          z[j] -= z[i] * factor[j * n + i];
        }
        z[j] /= factor == null ? 1 : factor[j * n + j];
        double weighted = weight(row) * z[j];
        for (int i = 0; i <= j; i++) {
          expected[j * n + i] += z[i] * weighted;
        }
      }
    }
    IntStream.range(0, n * n)
        .filter(i -> i % n <= i / n)
        .forEach(i -> assertClose(actual[i], expected[i]));
  }

  void assertSums(RowOps local, Scorer scorer, Formula formula, double[] actual) {
    int k = scorer.outputs();
    int plain = scorer.coefficients().length;
    List<double[]> shown = new ArrayList<>();
    local.scan(scorer, (loss, detail, weight) -> shown.add(new double[] {loss, detail, weight}));
    assertThat(shown).hasSameSizeAs(rows);
    double[] expected = new double[plain + k + 2];
    for (int i = 0; i < rows.size(); i++) {
      double[] x = features(rows.get(i));
      double weight = weight(rows.get(i));
      double[] scores = scorer.offsets().clone();
      for (int at = 0; at < plain; at++) {
        scores[at % k] += x[at / k] * scorer.coefficients()[at];
      }
      Results results = formula.of(x, rows.get(i).getDouble(0), scores);
      assertClose(shown.get(i)[0], results.loss);
      assertClose(shown.get(i)[1], results.detail);
      assertThat(shown.get(i)[2]).isEqualTo(weight);
      expected[plain + k] += weight * results.loss;
      expected[plain + k + 1] += weight * results.detail;
      for (int c = 0; c < k; c++) {
        expected[plain + c] += weight * results.slopes[c];
        for (int j = 0; j < x.length; j++) {
          expected[j * k + c] += weight * results.slopes[c] * x[j];
        }
      }
    }
    assertThat(actual).hasSameSizeAs(expected);
    IntStream.range(0, expected.length).forEach(i -> assertClose(actual[i], expected[i]));
  }

  static Results squared(double[] x, double y, double[] s) {
    return new Results(Math.pow(s[0] - y, 2) / 2, 0, s[0] - y);
  }

  static Results projection(double[] x, double y, double[] s) {
    return squared(x, 0, s);
  }

  static Results binomial(double[] x, double y, double[] s) {
    return new Results(Math.log(1 + Math.exp(s[0])) - y * s[0], 0, 1 / (1 + Math.exp(-s[0])) - y);
  }

  static Results hinge(double[] x, double y, double[] s) {
    double side = 2 * y - 1;
    return side * s[0] < 1 ? new Results(1 - side * s[0], 0, -side) : new Results(0, 0, 0);
  }

  static Formula huber(double scale, double epsilon) {
    return (x, y, s) -> {
      double z = (s[0] - y) / scale;
      return Math.abs(z) <= epsilon
          ? new Results(scale * (1 + z * z) / 2, (1 - z * z) / 2, z)
          : new Results(
              scale * (1 + 2 * epsilon * Math.abs(z) - epsilon * epsilon) / 2,
              (1 - epsilon * epsilon) / 2,
              Math.signum(z) * epsilon);
    };
  }

  static Results multinomial(double[] x, double y, double[] s) {
    double sum = Arrays.stream(s).map(Math::exp).sum();
    double[] slopes = new double[s.length];
    Arrays.setAll(slopes, c -> Math.exp(s[c]) / sum - (c == y ? 1 : 0));
    return new Results(Math.log(sum) - s[(int) y], 0, slopes);
  }

  static Formula nearest(List<double[]> centres, boolean cosine) {
    return (x, y, s) -> {
      Vector row = Vectors.dense(x);
      List<Double> costs =
          centres.stream()
              .map(Vectors::dense)
              .map(
                  c ->
                      cosine
                          ? 1 - row.dot(c) / Vectors.norm(row, 2) / Vectors.norm(c, 2)
                          : Vectors.sqdist(row, c))
              .toList();
      int best = costs.indexOf(Collections.min(costs));
      double[] slopes = new double[s.length];
      slopes[best] = cosine ? 1 / Vectors.norm(row, 2) : 1;
      return new Results(costs.get(best), best, slopes);
    };
  }

  private static void assertClose(double actual, double expected) {
    if (!(Math.abs(actual - expected) <= TOLERANCE * Math.max(1, Math.abs(expected)))) {
      throw new AssertionError(actual + " is not " + expected);
    }
  }

  private static double[] features(Row row) {
    return row.<Vector>getAs(2).toArray();
  }

  private static double weight(Row row) {
    return row.getDouble(1);
  }
}
