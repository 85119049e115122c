package dev.lockstep.internal.spark.columns;

import dev.lockstep.BlockSink;
import dev.lockstep.internal.columns.ColumnBuffer;
import dev.lockstep.internal.columns.ColumnLayout;
import dev.lockstep.internal.columns.ColumnWriter;
import dev.lockstep.internal.columns.StoredColumn;
import dev.lockstep.internal.spark.resident.PartitionLoader;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * The loader of a partition's columns. Its summary is their form.
 *
 * @param sources the fields of the rows, in order
 * @param states the columns of zeros that follow those
 */
record ColumnLoader(
    List<SourceColumn> sources, List<StoredColumn> states, long blockBytes, int pieces)
    implements PartitionLoader<InternalRow, ColumnLayout> {

  @Override
  public ColumnLayout load(Iterator<InternalRow> rows, BlockSink sink) {
    if (!rows.hasNext()) {
      return withoutRows();
    }
    InternalRow first = rows.next();
    ColumnReader[] readers = new ColumnReader[sources.size()];
    Arrays.setAll(readers, field -> new ColumnReader(sources.get(field), field, first));
    ColumnBuffer[] zeros = states.stream().map(ColumnBuffer::new).toArray(ColumnBuffer[]::new);
    List<ColumnBuffer> all =
        Stream.concat(Stream.of(readers).map(ColumnReader::buffer), Stream.of(zeros)).toList();
    ColumnWriter writer = new ColumnWriter(sink, all, blockBytes, pieces);
    for (InternalRow row = first; row != null; row = rows.hasNext() ? rows.next() : null) {
      for (ColumnReader reader : readers) {
        reader.read(row);
      }
      for (ColumnBuffer state : zeros) {
        int unused = state.addZeroRow();
      }
      writer.endRow();
    }
    return writer.finish();
  }

  @Override
  public ColumnLoader spreadingOver(int ranks) {
    return new ColumnLoader(sources, states, blockBytes, ranks);
  }

  @Override
  public Optional<ColumnLayout> columns(List<ColumnLayout> summaries) {
    return Optional.of(summaries.stream().reduce(withoutRows(), ColumnLayout::merge));
  }

  private ColumnLayout withoutRows() {
    return new ColumnLayout(
        Stream.concat(sources.stream().map(SourceColumn::withoutRows), states.stream()).toList());
  }
}
