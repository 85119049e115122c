package dev.lockstep.testing;

import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.testing.PlacedMatrix.REALS;
import static dev.lockstep.testing.PlacedMatrix.integers;
import static dev.lockstep.testing.PlacedMatrix.read;
import static dev.lockstep.testing.PlacedMatrix.row;
import static java.lang.Double.NEGATIVE_INFINITY;
import static java.lang.Double.NaN;
import static java.lang.Double.POSITIVE_INFINITY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.lockstep.Device;
import dev.lockstep.ElementType;
import dev.lockstep.Matrix;
import dev.lockstep.testing.PlacedMatrix.Elements;
import dev.lockstep.testing.PlacedMatrix.Form;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The contract for {@link Matrix#assign}. */
public interface ExpressionContract {
  Ranks ranks();

  /** One expression has all cases, in its columns, since each compilation takes a while. */
  @Test
  default void operatorsAndFunctionsAreJavas() {
    ranks()
        .check(
            comm -> {
              checkCases(
                  comm.device(),
                  0,
                  Map.of(
                      "x + y * 2 - 1", (x, y) -> x + y * 2 - 1,
                      "-x / y", (x, y) -> -x / y,
                      "x % y", (x, y) -> x % y,
                      "(x < y) + 2 * (x <= y) + 4 * (x == y)", (x, y) -> x < y ? 3 : x == y ? 6 : 0,
                      "(x > y) + 2 * (x >= y) + 4 * (x != y)", (x, y) -> x > y ? 7 : x == y ? 2 : 4,
                      "!x || y && x > 1", (x, y) -> x == 0 || (y != 0 && x > 1) ? 1 : 0,
                      "x > 0 ? .5 : y ? 25e-2 : 3.", (x, y) -> x > 0 ? 0.5 : y != 0 ? 0.25 : 3));
              checkCases(
                  comm.device(),
                  0,
                  Map.of(
                      "abs(x)", (x, y) -> Math.abs(x),
                      "signum(x)", (x, y) -> Math.signum(x),
                      "floor(x)", (x, y) -> Math.floor(x),
                      "ceil(x)", (x, y) -> Math.ceil(x),
                      "rint(x)", (x, y) -> Math.rint(x),
                      "sqrt(x)", (x, y) -> Math.sqrt(x),
                      "min(x, y)", Math::min,
                      "max(x, y)", Math::max));
              checkCases(
                  comm.device(),
                  4,
                  Map.of(
                      "exp(x)", (x, y) -> Math.exp(x),
                      "expm1(x)", (x, y) -> Math.expm1(x),
                      "log(x)", (x, y) -> Math.log(x),
                      "log1p(x)", (x, y) -> Math.log1p(x),
                      "sin(x)", (x, y) -> Math.sin(x),
                      "cos(x)", (x, y) -> Math.cos(x),
                      "tanh(x)", (x, y) -> Math.tanh(x),
                      "pow(x, y)", Math::pow));
            });
  }

  private static void checkCases(Device device, int ulps, Map<String, DoubleBinaryOperator> cases) {
    double[] samples = {
      0, -0.0, 1, -1, 2.5, -3.5, 0.125, 7, NaN, POSITIVE_INFINITY, NEGATIVE_INFINITY
    };
    int n = samples.length;
    List<String> texts = cases.keySet().stream().sorted().toList();
    StringBuilder expression = new StringBuilder("(x, y) ->");
    texts.forEach(
        text -> expression.append(" column == " + texts.indexOf(text) + " ? (" + text + ") :"));
    for (ElementType type : REALS) {
      Matrix x =
          PlacedMatrix.of(device, type, Form.WHOLE, n * n, 1, (i, j) -> samples[i / n]).matrix();
      Matrix y =
          PlacedMatrix.of(device, type, Form.PART, n * n, 1, (i, j) -> samples[i % n]).matrix();
      Matrix target = device.matrix(type, n * n, texts.size());
      target.assign(expression + " 0", x.values(), y);
      double[] found = read(target.values());
      for (int at = 0; at < found.length; at++) {
        String text = texts.get(at % texts.size());
        double first = samples[at / texts.size() / n];
        double second = samples[at / texts.size() % n];
        double exact = cases.get(text).applyAsDouble(first, second);
        double wanted = type == FLOAT32 ? (float) exact : exact;
        double ulp = type == FLOAT32 ? Math.ulp((float) exact) : Math.ulp(exact);
        if (Double.compare(found[at], wanted) != 0) {
          assertThat(
                  ulps > 0 && Double.isFinite(wanted) && Math.abs(found[at] - wanted) <= ulps * ulp)
              .as(
                  "%s of %s and %s in %s is %s, not %s",
                  text, first, second, type, found[at], wanted)
              .isTrue();
        }
      }
    }
  }

  @Test
  default void deepExpressionsCompile() {
    ranks()
        .check(
            comm -> {
              Matrix x = row(comm.device(), FLOAT64, 2);
              x.assign("x -> x" + " + x".repeat(63), x);
              x.assign("x -> " + "x < 0 ? 0 : ".repeat(60) + "x", x);
              x.assign("x -> " + "abs(".repeat(32) + "x" + ")".repeat(32), x);
              x.assign("x -> x * (x" + " && x".repeat(60) + ")", x);
              assertThat(x.toDoubleArray()).containsExactly(128);
            });
  }

  @Test
  default void rowsColumnsAndNumbersAreRepeatedToFit() {
    ranks()
        .check(
            comm -> {
              Device device = comm.device();
              Elements xs = integers(3, 530, 1);
              for (Form form : Form.values()) {
                PlacedMatrix x = PlacedMatrix.of(device, FLOAT32, form, 3, 530, xs);
                x.matrix()
                    .assign(
                        "(x, across, down, one, number) -> x * across + down * one - number + 10 *"
                            + " row + column",
                        x.matrix(),
                        PlacedMatrix.of(device, INT32, form, 1, 530, (i, j) -> j % 7).matrix(),
                        PlacedMatrix.of(device, INT64, form, 3, 1, (i, j) -> i + 1).matrix(),
                        row(device, FLOAT32, 0.5),
                        4L);
                x.assertIs(
                    "assign", (i, j) -> xs.at(i, j) * (j % 7) + (i + 1) * 0.5 - 4 + 10 * i + j);
              }
            });
  }

  @Test
  default void onlyAFloat32TargetIsComputedInFloat32() {
    ranks()
        .check(
            comm -> {
              Device device = comm.device();
              String text = "x -> x + 16777216 - 16777216";
              Matrix floats = device.matrix(FLOAT32, 1, 1);
              Matrix ints = device.matrix(INT32, 1, 1);
              floats.assign(text, row(device, FLOAT32, 1));
              assertThat(floats.toDoubleArray()).containsExactly(0);
              floats.assign(text, row(device, FLOAT64, 1));
              assertThat(floats.toDoubleArray()).containsExactly(1);
              ints.assign(text, floats);
              assertThat(ints.toDoubleArray()).containsExactly(1);
            });
  }

  /** The shapes reach each way in which a GPU shares out the terms. */
  @Test
  default void reductionsRunAlongRowsColumnsOrBoth() {
    int[][] shapes = {
      {1, 1}, {5, 3}, {600, 7}, {7, 600}, {2, 40_000}, {40_000, 2}, {1, 3000}, {3000, 1}
    };
    ranks()
        .check(
            comm -> {
              for (int[] shape : shapes) {
                int m = shape[0];
                int n = shape[1];
                int[] values = new SplittableRandom(m).ints((long) m * n, -300, 300).toArray();
                Elements xs = (i, j) -> values[i * n + j];
                for (ElementType type : REALS) {
                  for (Form form : List.of(Form.PART, Form.TRANSPOSED)) {
                    checkReductions(comm.device(), type, form, m, n, xs);
                  }
                }
              }
            });
  }

  @Test
  default void aReductionPicksTheFirstNanOrTheFirstOfEquals() {
    double[][] rows = {
      {3, NaN, 1, NaN},
      {2, 1, 1, 2},
      {POSITIVE_INFINITY, POSITIVE_INFINITY, NEGATIVE_INFINITY, NaN},
      {POSITIVE_INFINITY, POSITIVE_INFINITY, POSITIVE_INFINITY, POSITIVE_INFINITY}
    };
    ranks()
        .check(
            comm -> {
              for (ElementType type : REALS) {
                for (Form form : Form.values()) {
                  checkReductions(comm.device(), type, form, 4, 4, (i, j) -> rows[i][j]);
                  checkReductions(comm.device(), type, form, 3, 0, (i, j) -> 0);
                  checkReductions(comm.device(), type, form, 0, 3, (i, j) -> 0);
                }
              }
            });
  }

  private static void checkReductions(
      Device device, ElementType type, Form form, int m, int n, Elements xs) {
    Matrix x = PlacedMatrix.of(device, type, form, m, n, xs).matrix();
    double[] all = IntStream.range(0, m * n).mapToDouble(i -> xs.at(i / n, i % n)).toArray();
    for (String name : List.of("sum", "min", "max", "argmin", "argmax")) {
      ElementType result = name.startsWith("arg") ? INT32 : type;
      PlacedMatrix ofRows = PlacedMatrix.of(device, result, form, m, 1, (i, j) -> 99);
      PlacedMatrix ofColumns = PlacedMatrix.of(device, result, form, 1, n, (i, j) -> 99);
      PlacedMatrix ofAll = PlacedMatrix.of(device, result, form, 1, 1, (i, j) -> 99);
      for (PlacedMatrix target : List.of(ofRows, ofColumns, ofAll)) {
        target.matrix().assign("x -> " + name + "(x)", x);
      }
      ofRows.assertIs(
          name + " of rows", (i, j) -> reduce(name, Arrays.copyOfRange(all, i * n, i * n + n)));
      ofColumns.assertIs(
          name + " of columns",
          (i, j) -> {
            double[] column = new double[m];
            Arrays.setAll(column, k -> xs.at(k, j));
            return reduce(name, column);
          });
      ofAll.assertIs(name + " of all", (i, j) -> reduce(name, all));
    }
  }

  private static double reduce(String name, double[] terms) {
    double result =
        name.equals("sum") ? 0 : name.endsWith("min") ? POSITIVE_INFINITY : NEGATIVE_INFINITY;
    for (double term : terms) {
      result =
          name.equals("sum")
              ? result + term
              : name.endsWith("min") ? Math.min(result, term) : Math.max(result, term);
    }
    for (int i = 0; name.startsWith("arg") && i < terms.length; i++) {
      if (Double.compare(terms[i], result) == 0) {
        return i;
      }
    }
    return name.startsWith("arg") ? -1 : result;
  }

  @Test
  default void aReductionMayUseItsTargetInsideAndOut() {
    ranks()
        .check(
            comm -> {
              Elements zs = integers(50, 7, 1);
              Matrix z = PlacedMatrix.of(comm.device(), FLOAT64, Form.WHOLE, 50, 7, zs).matrix();
              Matrix top = comm.device().matrix(FLOAT64, 50, 1);
              top.assign("z -> max(z)", z);
              top.assign("(z, top) -> top + log(sum(exp(z - top)))", z, top);
              double[] found = top.toDoubleArray();
              for (int i = 0; i < 50; i++) {
                int row = i;
                double sum = IntStream.range(0, 7).mapToDouble(j -> Math.exp(zs.at(row, j))).sum();
                assertThat(found[i]).isCloseTo(Math.log(sum), within(1e-14));
              }
            });
  }

  @Test
  default void randomNumbersAreSplitMixOfTheSeedAndThePlace() {
    ranks()
        .check(
            comm -> {
              for (ElementType type : REALS) {
                PlacedMatrix x =
                    PlacedMatrix.of(comm.device(), type, Form.TRANSPOSED, 20, 30, (i, j) -> 0);
                x.matrix().assign("seed -> random(seed)", 42);
                long gamma = 0x9e3779b97f4a7c15L;
                long start = new SplittableRandom(Double.doubleToLongBits(42) - gamma).nextLong();
                x.assertIs(
                    "random",
                    (i, j) ->
                        (new SplittableRandom(start + (((long) i << 32) + j) * gamma).nextLong()
                                >>> 40)
                            * 0x1p-24);
              }
            });
  }
}
