package dev.lockstep.internal.ml.load;

import dev.lockstep.BlockSink;
import dev.lockstep.ElementType;
import dev.lockstep.barrier.SummarizingLoader;
import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.data.TileWriter;
import dev.lockstep.internal.ml.features.BadFeaturesException;
import dev.lockstep.internal.ml.features.FeatureFormat;
import dev.lockstep.internal.ml.features.FeatureReader;
import dev.lockstep.internal.ml.ops.Passes;
import dev.lockstep.internal.ml.ops.gpu.GpuPasses;
import dev.lockstep.internal.spark.shim.mllib.input.Field;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/** The loader of one partition. It checks each row, and writes the rows as tiles. */
final class RowReader {
  /** Each class costs a coefficient for each feature, so more than this is a mistake. */
  private static final int MAX_CLASSES = 1 << 20;

  /** Sums of products of a value, a label and a weight of this size still fit into a float. */
  private static final double MAX_IN_FLOAT32 = 1e10;

  private final Columns columns;
  private final FeatureReader features;
  private final @Nullable Field labels;
  private final @Nullable Field weights;
  private final @Nullable Field validation;
  private final @Nullable Field offsets;
  private final long tileBytes;
  private final ElementType computeType;
  private final BlockSink sink;
  private final RowStats stats = new RowStats();
  private Passes.@Nullable Forecast forecast;
  private double[] classWeights = new double[0];
  private @Nullable TileWriter writer;

  /** The fields are the format's inputs, and then the numbers that the columns name. */
  record Loader(
      Columns columns,
      FeatureFormat format,
      List<Field> fields,
      long tileBytes,
      ElementType computeType,
      Passes.Forecast forecast)
      implements SummarizingLoader<InternalRow, RowStats> {
    @Override
    public RowStats load(Iterator<InternalRow> rows, BlockSink sink) {
      RowReader reader = new RowReader(this, sink);
      try {
        rows.forEachRemaining(reader::read);
      } catch (BadFeaturesException e) {
        throw reader.bad(columns.features(), e.what(), e.fix());
      }
      return reader.finish();
    }
  }

  private RowReader(Loader loader, BlockSink sink) {
    this.columns = loader.columns;
    this.features = loader.format.reader(loader.fields);
    this.tileBytes = loader.tileBytes;
    this.computeType = loader.computeType;
    this.forecast = loader.forecast;
    this.sink = sink;
    int end = loader.fields.size();
    this.offsets = columns.offset().isEmpty() ? null : loader.fields.get(--end);
    this.validation = columns.validation().isEmpty() ? null : loader.fields.get(--end);
    this.weights = columns.weight().isEmpty() ? null : loader.fields.get(--end);
    this.labels = columns.label().isEmpty() ? null : loader.fields.get(--end);
  }

  private void read(InternalRow row) {
    double label = labels == null ? 0 : number(row, labels, columns.label());
    double weight = weights == null ? 1 : number(row, weights, columns.weight());
    if (weight < 0) {
      throw bad(columns.weight(), "the weight " + weight, "A weight must not be negative.");
    }
    if (columns.classes()) {
      if (label < 0 || label >= MAX_CLASSES || label != Math.rint(label)) {
        throw bad(
            columns.label(),
            "the label " + label,
            "A class must be a whole number from 0 to %d. StringIndexer makes those."
                .formatted(MAX_CLASSES - 1));
      }
      if (label >= classWeights.length) {
        classWeights = Arrays.copyOf(classWeights, Math.min(MAX_CLASSES, 2 * (int) label + 2));
      }
      // A class counts if it has a row that is kept.
      classWeights[(int) label] += columns.everyRow() ? Math.max(weight, Double.MIN_VALUE) : weight;
    }
    if (!features.read(row)) {
      throw notFinite(columns.features(), "null");
    }
    boolean sparse = features.isSparse();
    int added = offsets == null ? 0 : 1;
    int entries = features.entries() + added;
    int length = features.length() + added;
    TileWriter out = writerFor(length);
    int at = sparse ? out.reserveSparse(entries) : out.reserveDense();
    if (sparse) {
      features.copyIndices(out.columns(), at);
    }
    features.copyValues(out.values(), at);
    if (offsets != null) {
      out.values()[at + entries - 1] = number(row, offsets, columns.offset());
      if (sparse) {
        out.columns()[at + entries - 1] = length - 1;
      }
    }
    if (computeType == ElementType.FLOAT32) {
      for (int i = at; i < at + entries; i++) {
        out.values()[i] = (float) checkFloat32(out.values()[i], columns.features());
      }
    }
    preload(out, length);
    // One fast pass shows both a value that is not finite, and a row of zeros.
    double squares = sumOfSquares(out.values(), at, entries);
    for (int i = 0; !Double.isFinite(squares) && i < entries; i++) {
      if (!Double.isFinite(out.values()[at + i])) {
        throw notFinite(
            columns.features(),
            out.values()[at + i] + " at index " + (sparse ? out.columns()[at + i] : i));
      }
    }
    boolean validates = validation != null && validation.number(row) != 0;
    if (weight > 0 || columns.everyRow()) {
      out.endRow(label, validates ? -Math.abs(weight) : Math.abs(weight));
    }
    stats.addRow(length, squares == 0, label, validates ? 0 : weight);
  }

  private RowStats finish() {
    if (writer != null) {
      writer.flush();
      stats.setStored(writer.rows(), writer.sizes());
      stats.setClassWeights(classWeights);
    }
    return stats;
  }

  private TileWriter writerFor(int length) {
    if (length <= 0) {
      throw bad(
          columns.features(), "a vector of length " + length, "A fit needs at least one feature.");
    }
    if (writer == null) {
      writer =
          new TileWriter(
              sink, length, tileBytes, labels != null, weights != null || validation != null);
    } else if (length != stats.features()) {
      throw new BadRowException(columns.differentLengths(stats.features(), length));
    }
    return writer;
  }

  /** Spark's BLAS is far slower than this until the JIT has compiled it. */
  private static double sumOfSquares(double[] values, int from, int count) {
    double even = 0;
    double odd = 0;
    int last = from + count - 1;
    for (int i = from; i < last; i += 2) {
      even += values[i] * values[i];
      odd += values[i + 1] * values[i + 1];
    }
    return even + odd + (count % 2 == 0 ? 0 : values[last] * values[last]);
  }

  /** Only the first tile shows whether rows are stored as sparse ones. */
  private void preload(TileWriter out, int length) {
    if (forecast != null && out.sizes().total() > 0) {
      forecast.tell(
          new GpuPasses(sink, length, out.sizes().sparse(), computeType), classWeights.length);
      forecast = null;
    }
  }

  private double number(InternalRow row, Field field, String column) {
    if (field.isNull(row)) {
      throw notFinite(column, "null");
    }
    double value = field.number(row);
    if (!Double.isFinite(value)) {
      throw notFinite(column, Double.toString(value));
    }
    return computeType == ElementType.FLOAT32 ? checkFloat32(value, column) : value;
  }

  private double checkFloat32(double value, String column) {
    if (Math.abs(value) > MAX_IN_FLOAT32 && Double.isFinite(value)) {
      throw bad(
          column,
          Double.toString(value),
          "With computeType=float32 a value must be from -1e10 to 1e10. Scale the column, or set"
              + " spark.lockstep.computeType=float64.");
    }
    return value;
  }

  private BadRowException notFinite(String column, String value) {
    return bad(column, value, "A fit needs finite numbers. " + BadFeaturesException.FILL_IN);
  }

  private BadRowException bad(String column, String what, String fix) {
    return new BadRowException(
        "Column '%s' has %s, in row %d of partition %d. %s"
            .formatted(column, what, stats.rows(), TaskContext.getPartitionId(), fix));
  }
}
