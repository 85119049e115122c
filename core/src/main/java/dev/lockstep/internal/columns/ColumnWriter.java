package dev.lockstep.internal.columns;

import dev.lockstep.BlockSink;
import java.nio.Buffer;
import java.util.List;

/**
 * The writer of one partition's rows as blocks, in their order. The caller adds a row to each of
 * the buffers, and then ends it here. Not thread safe.
 */
public final class ColumnWriter {
  private final BlockSink sink;
  private final List<ColumnBuffer> buffers;
  private final long blockBytes;
  private final int pieces;
  private int rows;

  /**
   * @param blockBytes the size from which it writes the rows that it has
   * @param pieces the number of blocks into which it then cuts them
   */
  public ColumnWriter(BlockSink sink, List<ColumnBuffer> buffers, long blockBytes, int pieces) {
    this.sink = sink;
    this.buffers = buffers;
    this.blockBytes = blockBytes;
    this.pieces = pieces;
  }

  public void endRow() {
    rows++;
    long bytes = 0;
    for (ColumnBuffer buffer : buffers) {
      buffer.endRow();
      bytes += buffer.bytes();
    }
    if (bytes >= blockBytes) {
      flush();
    }
  }

  /** Writes the last rows, and returns the partition's layout. */
  public ColumnLayout finish() {
    flush();
    return new ColumnLayout(buffers.stream().map(ColumnBuffer::column).toList());
  }

  private void flush() {
    long blocks = Math.min(rows, pieces);
    for (long block = 0; block < blocks; block++) {
      int from = (int) (block * rows / blocks);
      int to = (int) ((block + 1) * rows / blocks);
      sink.add(
          buffers.stream()
              .flatMap(buffer -> buffer.buffers(from, to).stream())
              .toArray(Buffer[]::new));
    }
    buffers.forEach(ColumnBuffer::clear);
    rows = 0;
  }
}
