package dev.lockstep.internal.ml.ops.cpu;

import dev.lockstep.internal.ml.ops.RowOps;
import dev.ludovic.netlib.blas.BLAS;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One thread's part of {@link RowOps#gram}. */
final class CpuGram {
  /** The Java BLAS tunes only the general product, so the triangle is made of panels of those. */
  private static final int PANEL = 96;

  private final double[] shift;
  private final double @Nullable [] factor;
  private final int width;

  /** The features whose shift is not zero, which a sparse row then has too. */
  private final int[] shifted;

  private final int[] places;
  private final double[] entries;
  private double[] rows = new double[0];

  CpuGram(double[] shift, double @Nullable [] factor) {
    this.shift = shift;
    this.factor = factor;
    this.width = shift.length;
    this.shifted = IntStream.range(1, width - 1).filter(place -> shift[place] != 0).toArray();
    this.places = new int[width];
    this.entries = new double[width];
  }

  /** Adds to the matrix that starts at this place of the sums. */
  void add(RowChunk chunk, double[] gram, int start) {
    if (chunk.sparse && factor == null) {
      for (int row = 0; row < chunk.rows; row++) {
        addSparse(chunk, row, gram, start);
      }
      return;
    }
    expand(chunk);
    if (factor != null) {
      BLAS.getInstance()
          .dtrsm("L", "U", "T", "N", width, chunk.rows, 1, factor, width, rows, width);
    }
    for (int from = 0; from < width; from += PANEL) {
      int to = Math.min(width, from + PANEL);
      BLAS.getInstance()
          .dgemm(
              "N",
              "T",
              to,
              to - from,
              chunk.rows,
              1,
              rows,
              0,
              width,
              rows,
              from,
              width,
              1,
              gram,
              start + from * width,
              width);
    }
  }

  private void expand(RowChunk chunk) {
    // BLAS checks bounds as if a panel's last column were whole.
    if (rows.length < (chunk.rows + 1) * width) {
      rows = new double[(chunk.rows + 1) * width];
    }
    for (int row = 0; row < chunk.rows; row++) {
      int at = row * width;
      if (chunk.sparse) {
        Arrays.fill(rows, at, at + width, 0);
        for (int entry = chunk.starts[row]; entry < chunk.starts[row + 1]; entry++) {
          rows[at + 1 + chunk.columns[entry]] = chunk.values[entry];
        }
      } else {
        System.arraycopy(chunk.values, chunk.starts[row], rows, at + 1, chunk.features);
      }
      rows[at] = 1;
      rows[at + width - 1] = chunk.labels[row];
      double scale = Math.sqrt(chunk.weights[row]);
      for (int place = 0; place < width; place++) {
        rows[at + place] = scale * (rows[at + place] - shift[place]);
      }
    }
  }

  /** Merges the row's entries with the shifted columns, and adds their products alone. */
  private void addSparse(RowChunk chunk, int row, double[] gram, int start) {
    int count = 0;
    int entry = chunk.starts[row];
    int next = 0;
    for (int place = 0; ; ) {
      double value = place == 0 ? 1 : place == width - 1 ? chunk.labels[row] : 0;
      if (entry < chunk.starts[row + 1] && chunk.columns[entry] + 1 == place) {
        value = chunk.values[entry++];
      }
      next += next < shifted.length && shifted[next] == place ? 1 : 0;
      places[count] = place;
      entries[count++] = value - shift[place];
      if (place == width - 1) {
        break;
      }
      place =
          Math.min(
              entry < chunk.starts[row + 1] ? chunk.columns[entry] + 1 : width - 1,
              next < shifted.length ? shifted[next] : width - 1);
    }
    for (int j = 0; j < count; j++) {
      double weighted = chunk.weights[row] * entries[j];
      for (int i = 0; i <= j; i++) {
        gram[start + places[j] * width + places[i]] += entries[i] * weighted;
      }
    }
  }
}
