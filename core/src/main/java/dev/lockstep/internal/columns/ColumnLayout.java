package dev.lockstep.internal.columns;

import dev.lockstep.DeviceView;
import dev.lockstep.ResidentBlock;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;

/** The columns of a data set, in the order of their buffers in each block. */
public record ColumnLayout(List<StoredColumn> columns) implements Serializable {

  /** Returns the layout over two partitions, or throws if they do not agree. */
  public ColumnLayout merge(ColumnLayout other) {
    return new ColumnLayout(
        IntStream.range(0, columns.size())
            .mapToObj(i -> columns.get(i).merge(other.columns.get(i)))
            .toList());
  }

  int indexOf(String name) {
    for (int i = 0; i < columns.size(); i++) {
      if (columns.get(i).name().equals(name)) {
        return i;
      }
    }
    throw new IllegalArgumentException(
        "There is no column '%s'. The loaded ones are %s."
            .formatted(name, columns.stream().map(StoredColumn::name).toList()));
  }

  /** Returns the buffers of one column of a block. */
  List<DeviceView> buffersOf(ResidentBlock block, int column) {
    int first = columns.stream().limit(column).mapToInt(StoredColumn::buffers).sum();
    return IntStream.range(first, first + columns.get(column).buffers())
        .mapToObj(block::buffer)
        .toList();
  }

  int rowsOf(ResidentBlock block) {
    StoredColumn first = columns.get(0);
    return (int)
        (first.sparse() ? block.buffer(1).count() - 1 : block.buffer(0).count() / first.width());
  }
}
