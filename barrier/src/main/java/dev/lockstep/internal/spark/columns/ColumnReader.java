package dev.lockstep.internal.spark.columns;

import dev.lockstep.ElementType;
import dev.lockstep.internal.columns.ColumnBuffer;
import dev.lockstep.internal.columns.StoredColumn;
import dev.lockstep.internal.spark.shim.sql.NumericCell;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;

/** Checks one column of a partition's rows, and copies it into a buffer. Not thread safe. */
final class ColumnReader {
  private static final String FILL = "Drop such rows, or fill them in.";

  private final SourceColumn source;
  private final NumericCell cell;
  private final StoredColumn form;
  private final ColumnBuffer buffer;
  private final boolean fromWhole;
  private final boolean toWhole;
  private final long max;
  private long rowNumber;

  /** The partition's first row decides the column's form. It must still be {@link #read}. */
  ColumnReader(SourceColumn source, int field, InternalRow first) {
    this.source = source;
    this.cell = new NumericCell(field, source.kind(), source.sourceType());
    this.fromWhole = SourceColumn.isWhole(source.sourceType());
    this.toWhole = SourceColumn.isWhole(source.type());
    this.max = source.type() == ElementType.INT32 ? Integer.MAX_VALUE : Long.MAX_VALUE;
    pointTo(first);
    if (cell.length() < 1) {
      throw bad("the length " + cell.length(), "A row needs at least one element.");
    }
    this.form = source.stored(cell.length(), cell.isSparse());
    this.buffer = new ColumnBuffer(form);
  }

  ColumnBuffer buffer() {
    return buffer;
  }

  void read(InternalRow row) {
    pointTo(row);
    form.checkWidth(cell.length());
    if (cell.isSparse()) {
      checkIndices();
    }
    if (form.sparse()) {
      for (int i = 0; i < cell.count(); i++) {
        if (fromWhole ? cell.whole(i) != 0 : cell.real(i) != 0) {
          copy(i, buffer.addEntry(cell.index(i)));
        }
      }
    } else {
      int first = cell.isSparse() ? buffer.addZeroRow() : buffer.addRow();
      if (cell.isSparse() || !cell.tryCopy(buffer.array(), form.type(), first)) {
        for (int i = 0; i < cell.count(); i++) {
          copy(i, first + cell.index(i));
        }
      }
    }
    rowNumber++;
  }

  private void pointTo(InternalRow row) {
    if (!cell.pointTo(row)) {
      throw bad("null", FILL);
    }
    int missing = source.kind() == NumericCell.Kind.ARRAY ? cell.firstNull() : -1;
    if (missing >= 0) {
      throw bad("null at index " + missing, FILL);
    }
  }

  /** Spark checks these only when it makes a vector, and a wrong one would write to another row. */
  private void checkIndices() {
    String fix = "A sparse vector needs one index for each value, ascending and below its length.";
    if (cell.indexCount() != cell.count()) {
      throw bad("%d indices for %d values".formatted(cell.indexCount(), cell.count()), fix);
    }
    for (int i = 0, last = -1; i < cell.count(); last = cell.index(i++)) {
      if (cell.index(i) <= last || cell.index(i) >= cell.length()) {
        throw bad(
            "the index %d in a vector of length %d".formatted(cell.index(i), cell.length()), fix);
      }
    }
  }

  private void copy(int value, int entry) {
    if (fromWhole) {
      long whole = cell.whole(value);
      if (!WholeNumbers.fits(whole, max)) {
        throw inexact(Long.toString(whole));
      }
      buffer.setWhole(entry, whole);
    } else if (toWhole) {
      double real = cell.real(value);
      if (!WholeNumbers.isExact(real, max)) {
        throw inexact(Double.toString(real));
      }
      buffer.setWhole(entry, (long) real);
    } else {
      buffer.setReal(entry, cell.real(value));
    }
  }

  private IllegalArgumentException inexact(String value) {
    return bad(value, "%s cannot hold that. Load it as another type.".formatted(source.type()));
  }

  private IllegalArgumentException bad(String what, String fix) {
    return new IllegalArgumentException(
        "Column '%s' has %s, in row %d of partition %d. %s"
            .formatted(source.name(), what, rowNumber, TaskContext.getPartitionId(), fix));
  }
}
