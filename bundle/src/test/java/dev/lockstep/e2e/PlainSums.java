package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.ml.ops.LossType;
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

  void assertSums(RowOps local, Scorer scorer, List<double[]> centres, double[] actual) {
    int k = scorer.outputs();
    int plain = scorer.coefficients().length;
    List<double[]> shown = new ArrayList<>();
    local.scan(scorer, (value, detail, weight) -> shown.add(new double[] {value, detail, weight}));
    assertThat(shown).hasSameSizeAs(rows);
    double[] expected = new double[plain + k + 1];
    for (int i = 0; i < rows.size(); i++) {
      double[] x = features(rows.get(i));
      double weight = weight(rows.get(i));
      double[] r = new double[k];
      expected[plain + k] +=
          weight * loss(scorer, centres, x, rows.get(i).getDouble(0), r, shown.get(i));
      assertThat(shown.get(i)[2]).isEqualTo(weight);
      for (int c = 0; c < k; c++) {
        expected[plain + c] += weight * r[c];
        for (int j = 0; j < x.length; j++) {
          expected[j * k + c] += weight * r[c] * x[j];
        }
      }
    }
    IntStream.range(0, expected.length).forEach(i -> assertClose(actual[i], expected[i]));
  }

  /** Also writes r, and checks what the scan showed. */
  private static double loss(
      Scorer scorer, List<double[]> centres, double[] x, double y, double[] r, double[] shown) {
    double[] s = scorer.offsets().clone();
    for (int i = 0; i < scorer.coefficients().length; i++) {
      s[i % s.length] += x[i / s.length] * scorer.coefficients()[i];
    }
    switch (scorer.loss()) {
      case SQUARED, PROJECTION -> {
        r[0] = s[0] - (scorer.loss() == LossType.SQUARED ? y : 0);
        assertClose(shown[0], r[0]);
        return r[0] * r[0] / 2;
      }
      case LOGISTIC -> {
        r[0] = 1 / (1 + Math.exp(-s[0])) - y;
        return Math.log(1 + Math.exp(s[0])) - y * s[0];
      }
      case SOFTMAX -> {
        double sum = Arrays.stream(s).map(Math::exp).sum();
        Arrays.setAll(r, c -> Math.exp(s[c]) / sum - (c == y ? 1 : 0));
        return Math.log(sum) - s[(int) y];
      }
      default -> {
        boolean cosine = scorer.loss() == LossType.NEAREST_COSINE;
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
        r[best] = cosine ? 1 / Vectors.norm(row, 2) : 1;
        assertClose(shown[0], costs.get(best));
        assertClose(shown[1], best);
        return costs.get(best);
      }
    }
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
