package dev.lockstep.testing;

import static dev.lockstep.ElementType.FLOAT16;
import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.testing.PlacedMatrix.sparse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.Matrix;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** The contract for arithmetic that is refused. Each error leaves the device usable. */
public interface BadArithmeticContract {
  Ranks ranks();

  @Test
  default void aWrongShapeOrTypeIsRefusedWithBothValues() {
    ranks()
        .check(
            comm -> {
              Device device = comm.device();
              Matrix a = device.matrix(FLOAT32, 2, 3);
              Matrix b = device.matrix(FLOAT32, 3, 4);
              Matrix c = device.matrix(FLOAT32, 2, 4);
              Matrix ints = device.matrix(INT32, 2, 2);
              refused(() -> c.gemm(b, a), "the first has 4 columns, but the second has 2 rows");
              refused(() -> c.transpose().gemm(a, b), "gives 2 x 4, but its target is a 4 x 2");
              refused(
                  () -> c.gemm(a, device.matrix(FLOAT64, 3, 4)), "3 x 4 FLOAT64", "2 x 4 FLOAT32");
              refused(() -> device.matrix(INT32, 2, 2).gemm(ints, ints), "all FLOAT32", "INT32");
              refused(() -> c.gemv(1, a, b, 0), "one row or one column", "3 x 4");
              refused(() -> c.syrk(1, a, 0), "gives 2 x 2", "2 x 4");
              refused(() -> c.trsm(a, true), "needs a 2 x 2 triangle", "2 x 3");
              refused(() -> c.axpy(1, a), "2 x 4", "2 x 3");
              refused(() -> c.dot(a), "2 x 4", "2 x 3");
              refused(() -> c.copyFrom(a), "2 x 4", "2 x 3");
              refused(() -> c.assign("x -> x", a), "x is 2 x 3, but the target is 2 x 4");
              refused(() -> c.assign("x -> sum(x)", b), "one row or one column, but is 2 x 4");
              refused(() -> c.columns(0, 1).assign("x -> sum(x)", b), "x is 3 x 4", "need 2 x 4");
              refused(() -> c.assign("(x, y) -> x", c), "names 2 operand(s), but got 1");
              refused(() -> c.assign("x -> x", new float[8]), "x is a float[]");
              refused(() -> c.rows(1, 2), "2 rows from 1", "2 x 4");
              refused(() -> c.columns(-1, 2), "2 columns from -1", "2 x 4");
              refused(() -> c.values().asMatrix(3, 3), "has 9 elements, but the view has 8");
              refused(() -> device.matrix(FLOAT32, -1, 2), "-1 x 2");
              refused(() -> device.matrix(FLOAT16, 1, 2), "FLOAT16", "Use FLOAT32");
              assertThatThrownBy(() -> c.columns(1, 2).values())
                  .isInstanceOf(IllegalStateException.class)
                  .hasMessageContaining("copyFrom()");
              assertThat(c.toDoubleArray()).containsOnly(0);
            });
  }

  @Test
  default void aTargetMayNotOverlapWhatItReads() {
    ranks()
        .check(
            comm -> {
              Matrix x = comm.device().matrix(FLOAT64, 4, 4);
              Matrix y = comm.device().matrix(FLOAT64, 4, 4);
              refused(() -> x.gemm(x, y), "overlaps");
              refused(() -> x.gemm(y, x.transpose()), "overlaps");
              refused(() -> x.trsm(x, true), "overlaps");
              refused(() -> x.axpy(1, x.transpose()), "overlaps");
              refused(() -> x.rows(0, 2).copyFrom(x.rows(1, 2)), "overlaps");
              refused(() -> x.columns(1, 2).copyFrom(x.columns(0, 2)), "overlaps");
              refused(() -> x.assign("(x, first) -> x - first", x, x.rows(0, 1)), "4 x 4", "1 x 4");
            });
  }

  @Test
  default void aSparseMatrixIsRefusedWhereItCannotGo() {
    ranks()
        .check(
            comm -> {
              Device device = comm.device();
              Matrix sparse = sparse(device, FLOAT64, 2, 2, (i, j) -> i + j);
              Matrix dense = device.matrix(FLOAT64, 2, 2);
              DeviceView values = sparse.values();
              refused(() -> dense.gemm(sparse, sparse), "one sparse factor");
              refused(() -> sparse.fill(1), "needs a dense matrix");
              refused(() -> dense.assign("x -> x", sparse), "needs a dense matrix");
              refused(() -> sparse.columns(0, 1), "would cut the rows");
              refused(
                  () -> values.asSparseMatrix(values, sparse.columnIndices(), 2),
                  "INT32",
                  "FLOAT64");
              refused(
                  () ->
                      values.asSparseMatrix(
                          sparse.rowStarts(), sparse.columnIndices().view(0, 2), 2),
                  "its 3 values, but has 2");
            });
  }

  @Test
  default void aMistakeInAnExpressionIsPointedAt() {
    ranks()
        .check(
            comm -> {
              Matrix x = comm.device().matrix(FLOAT64, 1, 1);
              Map.of(
                      "x + 1",
                      "must start with the names",
                      "x -> x + y",
                      "x -> x + y%n           ^".formatted(),
                      "x -> relu(x)",
                      "'relu' is none of the functions",
                      "x -> pow(x)",
                      "pow takes 2 arguments, but has 1",
                      "x -> (x + 1",
                      "Expected ')', but found the end",
                      "x -> x; x",
                      "Expected an operator, but found ';'",
                      "(x, x) -> x",
                      "Two operands are named x",
                      "x -> sum(x - max(x))",
                      "only one reduction",
                      "x -> 1e999",
                      "too large",
                      "x -> x" + " + x".repeat(10_000),
                      "more than 400 numbers")
                  .forEach((text, message) -> refused(() -> x.assign(text, x), message));
              refused(() -> x.assign("x -> " + "(".repeat(300), x), "more than 64 deep");
              refused(() -> x.assign("x -> " + "-".repeat(300) + "x", x), "more than 64 deep");
            });
  }

  @Test
  default void aMatrixEndsWithItsBuffer() {
    ranks()
        .check(
            comm -> {
              DeviceBuffer buffer = comm.device().allocate(FLOAT32, 4);
              Matrix gone = buffer.asMatrix(2, 2);
              Matrix other = comm.device().matrix(FLOAT32, 2, 2);
              buffer.close();
              for (ThrowingCallable call :
                  List.<ThrowingCallable>of(
                      () -> gone.fill(1),
                      () -> other.axpy(1, gone),
                      () -> other.copyFrom(gone),
                      gone::toDoubleArray)) {
                assertThatThrownBy(call)
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("is closed");
              }
            });
  }

  private static void refused(ThrowingCallable call, String... phrases) {
    assertThatThrownBy(call)
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll(phrases);
  }
}
