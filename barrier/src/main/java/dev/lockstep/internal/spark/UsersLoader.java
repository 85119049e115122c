package dev.lockstep.internal.spark;

import dev.lockstep.BlockSink;
import dev.lockstep.barrier.BlockLoader;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import org.apache.spark.TaskContext;

/**
 * A {@link BlockLoader} as a {@link PartitionLoader}. Its summary is the number of rows, or 0 if
 * the loader left some unread.
 *
 * @param rowsPerCall by partition, if the loader is to get it in parts
 */
public record UsersLoader<T>(BlockLoader<T> loader, Map<Integer, Long> rowsPerCall)
    implements PartitionLoader<T, Long> {
  public UsersLoader(BlockLoader<T> loader) {
    this(loader, Map.of());
  }

  @Override
  public Long load(Iterator<T> rows, BlockSink sink) throws Exception {
    long limit = rowsPerCall.getOrDefault(TaskContext.getPartitionId(), Long.MAX_VALUE);
    long count = 0;
    Part<T> part;
    do {
      part = new Part<>(rows, limit);
      loader.load(part, sink);
      count += part.taken;
    } while (part.taken == limit && rows.hasNext());
    return part.sawEnd ? count : 0;
  }

  @Override
  public boolean prefersWholePartitions() {
    return true;
  }

  @Override
  public Optional<PartitionLoader<T, Long>> inParts(int partition, Long rows, int parts) {
    if (rows < 2 || rowsPerCall.containsKey(partition)) {
      return Optional.empty();
    }
    Map<Integer, Long> more = new HashMap<>(rowsPerCall);
    more.put(partition, (rows - 1) / parts + 1);
    return Optional.of(new UsersLoader<>(loader, more));
  }

  /** The next rows of a partition, up to a limit. */
  private static final class Part<T> implements Iterator<T> {
    private final Iterator<T> rows;
    private final long limit;
    private long taken;
    private boolean sawEnd;

    Part(Iterator<T> rows, long limit) {
      this.rows = rows;
      this.limit = limit;
    }

    @Override
    public boolean hasNext() {
      sawEnd = taken == limit || !rows.hasNext();
      return !sawEnd;
    }

    @Override
    public T next() {
      if (taken == limit) {
        throw new NoSuchElementException("This part of the partition has no more rows.");
      }
      T row = rows.next();
      taken++;
      return row;
    }
  }
}
