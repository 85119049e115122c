package dev.lockstep.testing;

import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.FLOAT64;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.Device;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Matrix;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * A dense matrix in one of the ways that it can lie in memory. It is written and read with plain
 * copies, so that no arithmetic checks itself.
 */
record PlacedMatrix(Matrix matrix, DeviceView memory, Form form) {
  static final List<ElementType> REALS = List.of(FLOAT32, FLOAT64);

  /** What surrounds a part of a larger matrix, and must stay as it is. */
  private static final double BORDER = -777;

  enum Form {
    WHOLE(false, 0),
    TRANSPOSED(true, 0),
    PART(false, 1),
    TRANSPOSED_PART(true, 3);

    final boolean transposed;
    final int border;

    Form(boolean transposed, int border) {
      this.transposed = transposed;
      this.border = border;
    }

    int index(int rows, int columns, int row, int column) {
      return transposed
          ? (column + border) * (rows + 2 * border) + row + border
          : (row + border) * (columns + 2 * border) + column + border;
    }
  }

  /** The elements of a matrix on the host. */
  interface Elements {
    double at(int row, int column);
  }

  /** Returns small whole numbers, whose sums and products are exact in any order and type. */
  static Elements integers(int rows, int columns, long seed) {
    int[] values = new SplittableRandom(seed).ints((long) rows * columns, -4, 5).toArray();
    return (row, column) -> values[row * columns + column];
  }

  static PlacedMatrix of(
      Device device, ElementType type, Form form, int rows, int columns, Elements elements) {
    int height = rows + 2 * form.border;
    int width = columns + 2 * form.border;
    Matrix all =
        form.transposed ? device.matrix(type, width, height) : device.matrix(type, height, width);
    write(all.values(), laidOut(form, rows, columns, elements));
    Matrix upright = form.transposed ? all.transpose() : all;
    return new PlacedMatrix(
        upright.rows(form.border, rows).columns(form.border, columns), all.values(), form);
  }

  static Matrix row(Device device, ElementType type, double... values) {
    return of(device, type, Form.WHOLE, 1, values.length, (row, column) -> values[column]).matrix;
  }

  /** Returns the elements that are not 0, in CSR form. */
  static Matrix sparse(Device device, ElementType type, int rows, int columns, Elements elements) {
    double[] starts = new double[rows + 1];
    List<Double> values = new ArrayList<>();
    List<Double> indices = new ArrayList<>();
    for (int row = 0; row < rows; row++) {
      for (int column = 0; column < columns; column++) {
        if (elements.at(row, column) != 0) {
          values.add(elements.at(row, column));
          indices.add((double) column);
        }
      }
      starts[row + 1] = values.size();
    }
    return row(device, type, unboxed(values))
        .values()
        .asSparseMatrix(
            row(device, ElementType.INT32, starts).values(),
            row(device, ElementType.INT32, unboxed(indices)).values(),
            columns);
  }

  /** Checks the elements exactly, but for the sign of 0, and that nothing around them changed. */
  void assertIs(String what, Elements expected) {
    double[] wanted = laidOut(form, matrix.rows(), matrix.columns(), expected);
    double[] found = read(memory);
    for (int i = 0; i < wanted.length; i++) {
      if (found[i] != wanted[i] && !(Double.isNaN(found[i]) && Double.isNaN(wanted[i]))) {
        assertThat(found[i])
            .as("%s: element %d of a %s %s", what, i, form, matrix)
            .isEqualTo(wanted[i]);
      }
    }
  }

  static double[] read(DeviceView view) {
    return switch (view.type()) {
      case FLOAT64 -> view.toDoubleArray();
      case INT64 -> Arrays.stream(view.toLongArray()).asDoubleStream().toArray();
      case INT32 -> Arrays.stream(view.toIntArray()).asDoubleStream().toArray();
      default -> {
        float[] floats = view.toFloatArray();
        yield IntStream.range(0, floats.length).mapToDouble(i -> floats[i]).toArray();
      }
    };
  }

  private static void write(DeviceView view, double[] values) {
    switch (view.type()) {
      case FLOAT64 -> view.copyFrom(values);
      case INT64 -> view.copyFrom(Arrays.stream(values).mapToLong(x -> (long) x).toArray());
      case INT32 -> view.copyFrom(Arrays.stream(values).mapToInt(x -> (int) x).toArray());
      default -> {
        float[] floats = new float[values.length];
        IntStream.range(0, floats.length).forEach(i -> floats[i] = (float) values[i]);
        view.copyFrom(floats);
      }
    }
  }

  private static double[] laidOut(Form form, int rows, int columns, Elements elements) {
    double[] all = new double[(rows + 2 * form.border) * (columns + 2 * form.border)];
    Arrays.fill(all, BORDER);
    for (int row = 0; row < rows; row++) {
      for (int column = 0; column < columns; column++) {
        all[form.index(rows, columns, row, column)] = elements.at(row, column);
      }
    }
    return all;
  }

  private static double[] unboxed(List<Double> values) {
    return values.stream().mapToDouble(value -> value).toArray();
  }
}
