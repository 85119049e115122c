package dev.lockstep.testing;

import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT64;
import static dev.lockstep.ReduceOp.SUM;
import static dev.lockstep.testing.PlacedMatrix.REALS;
import static dev.lockstep.testing.PlacedMatrix.integers;
import static dev.lockstep.testing.PlacedMatrix.read;
import static dev.lockstep.testing.PlacedMatrix.row;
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
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The contract for a matrix's parts, its copies, and the calls that treat it as a vector. */
public interface MatrixContract {
  Ranks ranks();

  @Test
  default void fillScaleAxpyAndDotTakeAnyLayout() {
    ranks()
        .check(
            comm -> {
              for (ElementType type : REALS) {
                for (int[] shape :
                    new int[][] {{1, 1}, {1, 700}, {700, 1}, {33, 19}, {0, 3}, {3, 0}}) {
                  for (Form form : Form.values()) {
                    for (Form other : Form.values()) {
                      checkVectorCalls(comm.device(), type, form, other, shape[0], shape[1]);
                    }
                  }
                }
              }
            });
  }

  private static void checkVectorCalls(
      Device device, ElementType type, Form form, Form other, int m, int n) {
    Elements xs = integers(m, n, 1);
    Elements ys = integers(m, n, 2);
    Matrix x = PlacedMatrix.of(device, type, other, m, n, xs).matrix();
    PlacedMatrix y = PlacedMatrix.of(device, type, form, m, n, ys);
    assertThat(y.matrix().dot(x))
        .isEqualTo(
            IntStream.range(0, m * n)
                .mapToDouble(i -> xs.at(i / n, i % n) * ys.at(i / n, i % n))
                .sum());
    y.matrix().axpy(3, x);
    y.matrix().scale(0.5);
    y.matrix().axpy(1, y.matrix());
    y.assertIs("axpy and scale", (i, j) -> ys.at(i, j) + 3 * xs.at(i, j));
    y.matrix().copyFrom(x);
    y.assertIs("copyFrom", xs);
    assertThat(y.matrix().toDoubleArray())
        .isEqualTo(IntStream.range(0, m * n).mapToDouble(i -> xs.at(i / n, i % n)).toArray());
    y.matrix().fill(NaN);
    y.matrix().fill(2.5);
    y.assertIs("fill", (i, j) -> 2.5);
  }

  @Test
  default void aCopyConvertsAsJavasCastsDo() {
    ranks()
        .check(
            comm -> {
              Device device = comm.device();
              double[] reals = {NaN, POSITIVE_INFINITY, -1e300, 3e9, -2.7, 0.1, 1e-60};
              Matrix source = row(device, FLOAT64, reals);
              for (ElementType type : List.of(FLOAT32, INT32, INT64)) {
                Matrix target = device.matrix(type, 1, reals.length);
                target.copyFrom(source);
                assertThat(read(target.values()))
                    .isEqualTo(read(row(device, type, reals).values()));
                target.assign("x -> x", source);
                assertThat(read(target.values()))
                    .isEqualTo(read(row(device, type, reals).values()));
              }

              // Through a double, the first would be rounded twice, and to another float.
              long[] longs = {(1L << 60) + (1L << 36) + 1, Long.MIN_VALUE + 5};
              Matrix wide = device.matrix(INT64, 1, 2);
              wide.values().copyFrom(longs);
              Matrix floats = device.matrix(FLOAT32, 1, 2);
              Matrix ints = device.matrix(INT32, 1, 2);
              Matrix same = device.matrix(INT64, 1, 2);
              List.of(floats, ints, same).forEach(target -> target.copyFrom(wide));
              assertThat(floats.values().toFloatArray())
                  .containsExactly((float) longs[0], (float) longs[1]);
              assertThat(ints.values().toIntArray()).containsExactly(1, 5);
              assertThat(same.values().toLongArray()).isEqualTo(longs);
            });
  }

  @Test
  default void aSparseMatrixIsCopiedWithItsZeros() {
    ranks()
        .check(
            comm -> {
              Elements all = integers(9, 600, 3);
              Elements some = (i, j) -> i == 4 ? 0 : all.at(i, j);
              Matrix sparse = sparse(comm.device(), FLOAT32, 9, 600, some);
              for (Form form : Form.values()) {
                PlacedMatrix copy =
                    PlacedMatrix.of(comm.device(), FLOAT64, form, 6, 600, (i, j) -> NaN);
                copy.matrix().copyFrom(sparse.rows(2, 6));
                copy.assertIs("rows", (i, j) -> some.at(i + 2, j));
                copy.matrix().transpose().copyFrom(sparse.transpose().columns(3, 6));
                copy.assertIs("columns of the transpose", (i, j) -> some.at(i + 3, j));
              }
            });
  }

  @Test
  default void sparseEntriesThatLieOutsideAreLeftOut() {
    ranks()
        .check(
            comm -> {
              Device device = comm.device();
              Matrix sparse =
                  row(device, FLOAT64, 1, 2, 3, 4)
                      .values()
                      .asSparseMatrix(
                          row(device, INT32, -5, 2, 1 << 30).values(),
                          row(device, INT32, 1, -1, 2, 0).values(),
                          2);
              assertThat(sparse.toDoubleArray()).containsExactly(0, 1, 4, 0);
              Matrix product = device.matrix(FLOAT64, 2, 1);
              product.gemv(1, sparse, row(device, FLOAT64, 10, 100), 0);
              assertThat(product.toDoubleArray()).containsExactly(100, 40);
              product.gemv(1, sparse.transpose(), row(device, FLOAT64, 10, 100), 0);
              assertThat(product.toDoubleArray()).containsExactly(400, 10);
            });
  }

  @Test
  default void columnsThatInterleaveDoNotOverlap() {
    ranks()
        .check(
            comm -> {
              Elements values = integers(5, 4, 4);
              PlacedMatrix all = PlacedMatrix.of(comm.device(), FLOAT64, Form.WHOLE, 5, 4, values);
              all.matrix().columns(0, 2).axpy(2, all.matrix().columns(2, 2));
              all.assertIs(
                  "axpy", (i, j) -> values.at(i, j) + (j < 2 ? 2 * values.at(i, j + 2) : 0));
            });
  }

  @Test
  default void arithmeticIsOrderedWithCopiesAndCollectives() {
    ranks()
        .check(
            comm -> {
              Matrix x = comm.device().matrix(FLOAT64, 8, 8);
              Matrix y = comm.device().matrix(FLOAT64, 8, 8);
              Matrix identity = comm.device().matrix(FLOAT64, 8, 8);
              identity.assign("() -> row == column");
              for (int step = 0; step < 600; step++) { // More calls than a stream may have pending.
                y.assign("x -> x + 1", x);
                if (step % 100 == 0) {
                  comm.allReduce(y.values(), SUM);
                  y.assign("(y, ranks) -> y / ranks", y, comm.size());
                }
                x.gemm(y, identity);
              }
              assertThat(x.toDoubleArray()).containsOnly(600);
            });
  }

  @Test
  default void aCallKeepsNoMemory() {
    ranks()
        .check(
            comm -> {
              Matrix x = comm.device().matrix(FLOAT32, 200_000, 1);
              long before = comm.device().allocatedBytes();
              x.fill(0.1);
              // A sum in float32 would be off in its fourth digit.
              assertThat(x.dot(x)).isCloseTo(200_000.0 * 0.1f * 0.1f, within(1e-7));
              assertThat(x.toDoubleArray()[199_999]).isEqualTo(0.1f);
              assertThat(comm.device().allocatedBytes()).isEqualTo(before);
            });
  }
}
