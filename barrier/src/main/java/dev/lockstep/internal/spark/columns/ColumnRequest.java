package dev.lockstep.internal.spark.columns;

import static java.util.Objects.requireNonNull;

import dev.lockstep.ElementType;
import dev.lockstep.internal.columns.ColumnBuffer;
import dev.lockstep.internal.columns.StoredColumn;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One column as the user has asked for it.
 *
 * @param type null if it keeps its own
 * @param stateWidth 0 unless it is state, which the DataFrame does not have
 */
public record ColumnRequest(
    String name, @Nullable ElementType type, Format format, int stateWidth) {
  private static final List<ElementType> TYPES =
      List.of(ElementType.FLOAT32, ElementType.FLOAT64, ElementType.INT32, ElementType.INT64);

  /** How its matrices are stored. */
  public enum Format {
    BY_ROWS,
    DENSE,
    SPARSE
  }

  public ColumnRequest {
    requireNonNull(name, "The column's name is null.");
    if (type != null && !TYPES.contains(type)) {
      throw new IllegalArgumentException(
          "Column '%s' cannot be loaded as %s. Use one of %s.".formatted(name, type, TYPES));
    }
  }

  public static ColumnRequest of(String name, @Nullable ElementType type) {
    return new ColumnRequest(name, type, Format.BY_ROWS, 0);
  }

  public static ColumnRequest ofState(String name, ElementType type, int width) {
    requireNonNull(type, "The element type is null.");
    if (width < 1) {
      throw new IllegalArgumentException(
          "The state '%s' cannot have the width %d: it must be at least 1.".formatted(name, width));
    }
    ColumnRequest request = new ColumnRequest(name, type, Format.DENSE, width);
    ColumnBuffer.checkRow(request.state());
    return request;
  }

  /** Returns the list with the format of one column changed. */
  public static List<ColumnRequest> withFormat(
      List<ColumnRequest> all, String name, Format format) {
    List<String> names = all.stream().filter(one -> !one.isState()).map(one -> one.name).toList();
    if (!names.contains(requireNonNull(name, "The column's name is null."))) {
      throw new IllegalArgumentException(
          "Cannot set the format of '%s': the columns to load are %s. Add it first."
              .formatted(name, names));
    }
    return all.stream()
        .map(one -> one.name.equals(name) ? new ColumnRequest(name, one.type, format, 0) : one)
        .toList();
  }

  boolean isState() {
    return stateWidth > 0;
  }

  StoredColumn state() {
    return new StoredColumn(name, requireNonNull(type), stateWidth, false, 0);
  }
}
