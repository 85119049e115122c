package dev.lockstep.testing;

import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.testing.PlacedMatrix.REALS;
import static dev.lockstep.testing.PlacedMatrix.integers;
import static dev.lockstep.testing.PlacedMatrix.read;
import static dev.lockstep.testing.PlacedMatrix.sparse;
import static java.lang.Double.NaN;
import static java.lang.Double.POSITIVE_INFINITY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.lockstep.Device;
import dev.lockstep.ElementType;
import dev.lockstep.Matrix;
import dev.lockstep.testing.PlacedMatrix.Elements;
import dev.lockstep.testing.PlacedMatrix.Form;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The contract for products and solves. */
public interface ProductContract {
  Ranks ranks();

  @Test
  default void gemmTakesTransposesAndParts() {
    int[][] shapes = {
      {7, 5, 3}, {1, 5, 3}, {7, 1, 3}, {7, 5, 1}, {1, 1, 4}, {1, 1, 1}, {2, 3, 0}, {0, 3, 2}
    };
    ranks()
        .check(
            comm -> {
              for (ElementType type : REALS) {
                for (List<Form> forms : triples()) {
                  for (int[] shape : shapes) {
                    checkGemm(comm.device(), type, forms, shape[0], shape[1], shape[2]);
                  }
                }
                // Longer than the CPU backend's blocks, along each axis.
                checkGemm(
                    comm.device(),
                    type,
                    List.of(Form.PART, Form.TRANSPOSED, Form.WHOLE),
                    257,
                    3,
                    520);
                checkGemm(
                    comm.device(),
                    type,
                    List.of(Form.WHOLE, Form.PART, Form.TRANSPOSED),
                    260,
                    257,
                    5);
              }
            });
  }

  private static void checkGemm(
      Device device, ElementType type, List<Form> forms, int m, int n, int k) {
    Elements as = integers(m, k, 1);
    Elements bs = integers(k, n, 2);
    Matrix a = PlacedMatrix.of(device, type, forms.get(0), m, k, as).matrix();
    Matrix b = PlacedMatrix.of(device, type, forms.get(1), k, n, bs).matrix();
    checkProduct(
        PlacedMatrix.of(device, type, forms.get(2), m, n, (i, j) -> NaN), a, b, product(as, bs, k));
  }

  /** The target starts as NaN, which a beta of 0 must not read. */
  private static void checkProduct(PlacedMatrix c, Matrix a, Matrix b, Elements product) {
    c.matrix().gemm(a, b);
    c.matrix().gemm(-2, a, b, 0.5);
    c.assertIs(a + " times " + b, (i, j) -> -1.5 * product.at(i, j));
  }

  @Test
  default void gemvTakesRowsAndColumns() {
    ranks()
        .check(
            comm -> {
              Elements as = integers(6, 4, 1);
              Elements xs = integers(4, 1, 2);
              for (ElementType type : REALS) {
                for (List<Form> forms : triples()) {
                  Matrix a = PlacedMatrix.of(comm.device(), type, forms.get(0), 6, 4, as).matrix();
                  Matrix x = PlacedMatrix.of(comm.device(), type, forms.get(1), 4, 1, xs).matrix();
                  PlacedMatrix y =
                      PlacedMatrix.of(comm.device(), type, forms.get(2), 6, 1, (i, j) -> i);
                  y.matrix().gemv(2, a, x.transpose(), 3);
                  y.matrix().transpose().gemv(1, a, x, 1);
                  y.assertIs("gemv", (i, j) -> 3 * i + 3 * product(as, xs, 4).at(i, 0));
                }
              }
            });
  }

  @Test
  default void aProductHasItsTypesPrecision() {
    ranks()
        .check(
            comm -> {
              for (ElementType type : REALS) {
                double last = type == FLOAT32 ? 1 + 0x1p-23 : 1 + 0x1p-52;
                Matrix a =
                    PlacedMatrix.of(comm.device(), type, Form.WHOLE, 64, 64, (i, j) -> last)
                        .matrix();
                Matrix b =
                    PlacedMatrix.of(
                            comm.device(), type, Form.WHOLE, 64, 64, (i, j) -> i == j ? 1 : 0)
                        .matrix();
                Matrix c = comm.device().matrix(type, 64, 64);
                c.gemm(a, b);
                assertThat(read(c.values())).containsOnly(last);
              }
            });
  }

  @Test
  default void aFactorsNanReachesTheProductUnlessAlphaIsZero() {
    ranks()
        .check(
            comm -> {
              Device device = comm.device();
              Elements as = (i, j) -> i + j == 0 ? NaN : i == 1 && j == 1 ? POSITIVE_INFINITY : 1;
              Elements bs = (i, j) -> 2;
              for (ElementType type : REALS) {
                Matrix b = PlacedMatrix.of(device, type, Form.WHOLE, 3, 2, bs).matrix();
                for (Matrix a :
                    List.of(
                        PlacedMatrix.of(device, type, Form.WHOLE, 3, 3, as).matrix(),
                        sparse(device, type, 3, 3, as),
                        sparse(device, type, 3, 3, as).transpose())) {
                  PlacedMatrix c = PlacedMatrix.of(device, type, Form.WHOLE, 3, 2, (i, j) -> 5);
                  c.matrix().gemm(0, a, b, 2);
                  c.assertIs("alpha 0", (i, j) -> 10);
                  c.matrix().gemm(a, b);
                  c.assertIs(a.toString(), product(as, bs, 3));
                }
              }
            });
  }

  @Test
  default void eitherFactorMayBeSparse() {
    ranks()
        .check(
            comm -> {
              for (ElementType type : REALS) {
                for (int[] shape :
                    new int[][] {{9, 1, 300}, {70, 3, 5}, {4, 37, 50}, {2, 520, 3}}) {
                  for (Form form : Form.values()) {
                    checkSparse(comm.device(), type, form, shape[0], shape[1], shape[2]);
                  }
                }
              }
            });
  }

  private static void checkSparse(Device device, ElementType type, Form form, int m, int n, int k) {
    Elements all = integers(m, k, 1);
    Elements as = (i, j) -> i == 1 || (i + j) % 3 == 0 ? 0 : all.at(i, j);
    Elements bs = integers(k, n, 2);
    Elements ab = product(as, bs, k);
    Matrix b = PlacedMatrix.of(device, type, form, k, n, bs).matrix();
    Matrix byRows =
        sparse(device, type, m + 1, k, (i, j) -> i == 0 ? 1 : as.at(i - 1, j)).rows(1, m);
    Matrix byColumns = sparse(device, type, k, m, (i, j) -> as.at(j, i)).transpose();
    for (Matrix a : List.of(byRows, byColumns)) {
      checkProduct(PlacedMatrix.of(device, type, form, m, n, (i, j) -> NaN), a, b, ab);
      checkProduct(
          PlacedMatrix.of(device, type, form, n, m, (i, j) -> NaN),
          b.transpose(),
          a.transpose(),
          (i, j) -> ab.at(j, i));
    }
  }

  /** A GPU adds these terms with atomics, and with this cap needs several bands of the result. */
  @Test
  default void aTransposedSparseProductRepeatsItsBits() {
    ranks()
        .check(
            Map.of("maxDeviceMemory", "4m"),
            comm -> {
              double[] reals = new SplittableRandom(1).doubles(2000 * 40, -1, 1).toArray();
              Elements as =
                  (i, j) -> j % 10 != 0 ? 0 : reals[i * 40 + j / 10] * Math.pow(10, j / 10 - 20);
              Elements bs = (i, j) -> reals[i * 20 + j];
              Matrix a = sparse(comm.device(), FLOAT64, 2000, 400, as);
              Matrix b = PlacedMatrix.of(comm.device(), FLOAT64, Form.WHOLE, 2000, 20, bs).matrix();
              Matrix c = comm.device().matrix(FLOAT64, 400, 20);
              c.gemm(a.transpose(), b);
              double[] first = c.toDoubleArray();
              Elements expected = product((i, j) -> as.at(j, i), bs, 2000);
              for (int i = 0; i < 400; i += 5) {
                assertThat(first[i * 20 + 7])
                    .isCloseTo(expected.at(i, 7), within(Math.pow(10, i / 10 - 31)));
              }
              for (int again = 0; again < 3; again++) {
                c.gemm(a.transpose(), b);
                assertThat(c.toDoubleArray()).isEqualTo(first);
              }
            });
  }

  @Test
  default void syrkSetsOnlyTheUpperTriangle() {
    ranks()
        .check(
            comm -> {
              for (ElementType type : REALS) {
                for (List<Form> forms : triples().subList(0, 16)) {
                  for (int[] shape : new int[][] {{5, 3}, {1, 4}, {4, 1}, {3, 0}}) {
                    checkSyrk(comm.device(), type, forms, shape[0], shape[1]);
                  }
                }
                checkSyrk(comm.device(), type, List.of(Form.PART, Form.TRANSPOSED), 260, 4);
              }
            });
  }

  private static void checkSyrk(Device device, ElementType type, List<Form> forms, int n, int k) {
    Elements as = integers(n, k, 1);
    Elements gram = product(as, (i, j) -> as.at(j, i), k);
    Matrix a = PlacedMatrix.of(device, type, forms.get(0), n, k, as).matrix();
    PlacedMatrix c = PlacedMatrix.of(device, type, forms.get(1), n, n, (i, j) -> i > j ? 9 : NaN);
    c.matrix().syrk(1, a, 0);
    c.matrix().syrk(2, a, 0.5);
    c.assertIs("syrk", (i, j) -> i > j ? 9 : 2.5 * gram.at(i, j));
  }

  @Test
  default void trsmReadsOnlyOneTriangle() {
    ranks()
        .check(
            comm -> {
              for (ElementType type : REALS) {
                for (boolean upper : new boolean[] {false, true}) {
                  for (List<Form> forms : triples().subList(0, 16)) {
                    for (int[] shape : new int[][] {{5, 3}, {1, 4}, {4, 1}, {3, 0}}) {
                      checkTrsm(comm.device(), type, forms, upper, shape[0], shape[1]);
                    }
                  }
                  checkTrsm(
                      comm.device(), type, List.of(Form.PART, Form.TRANSPOSED), upper, 300, 2);
                }
              }
            });
  }

  private static void checkTrsm(
      Device device, ElementType type, List<Form> forms, boolean upper, int n, int k) {
    // The inverse has only small powers of two, so the solution is exact by any method.
    Elements ts = (i, j) -> (upper ? i > j : i < j) ? 0 : 2 << (j % 2);
    Elements xs = integers(n, k, 1);
    Matrix triangle =
        PlacedMatrix.of(
                device, type, forms.get(0), n, n, (i, j) -> ts.at(i, j) == 0 ? NaN : ts.at(i, j))
            .matrix();
    PlacedMatrix b = PlacedMatrix.of(device, type, forms.get(1), n, k, product(ts, xs, n));
    b.matrix().trsm(triangle, upper);
    b.assertIs("trsm", xs);
  }

  private static Elements product(Elements a, Elements b, int length) {
    return (i, j) -> {
      double sum = 0;
      for (int k = 0; k < length; k++) {
        sum += a.at(i, k) * b.at(k, j);
      }
      return sum;
    };
  }

  /** Returns all triples of forms. The first 16 have all pairs in their first two places. */
  private static List<List<Form>> triples() {
    Form[] forms = Form.values();
    return IntStream.range(0, 64)
        .mapToObj(i -> List.of(forms[i % 4], forms[i / 4 % 4], forms[i / 16]))
        .toList();
  }
}
