package dev.lockstep.internal.learn;

import dev.lockstep.Communicator;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.arithmetic.Arithmetic;
import dev.lockstep.internal.arithmetic.RowDownload;
import dev.lockstep.internal.arithmetic.Rule;
import dev.lockstep.internal.arithmetic.Scorer;
import dev.lockstep.internal.arithmetic.Tile;
import dev.lockstep.internal.arithmetic.Tiles;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.apache.spark.ml.linalg.Vector;
import org.jspecify.annotations.Nullable;

/** All ranks' rows, as one of them sees them. Every rank must make the same calls. */
public final class Table {
  /** Large enough to hide a call's cost. */
  static final long MAX_PIECE_BYTES = 4 << 20;

  private final Communicator comm;
  private final Tiles tiles;
  private final Arithmetic local;
  private final Tally tally;
  private final long[] partitionRows;
  private final long pieceBytes;
  private final Progress progress;

  /** By partition, the number of its first row. Rows are numbered through the partitions. */
  private final long[] firstRows;

  private @Nullable List<Tiles.Run> runs;

  /**
   * Makes no call on the communicator.
   *
   * @param partitionRows by partition, the rows in its tiles, on whichever ranks they are
   * @param workspaceBytes the size that a scratch buffer on this rank's device should keep to
   */
  public Table(
      Communicator comm,
      Tiles tiles,
      Arithmetic local,
      Tally tally,
      long[] partitionRows,
      long workspaceBytes,
      Progress progress) {
    this.progress = progress;
    this.comm = comm;
    this.tiles = tiles;
    this.local = local;
    this.tally = tally;
    this.partitionRows = partitionRows;
    this.pieceBytes = Math.min(MAX_PIECE_BYTES, workspaceBytes);
    this.firstRows = new long[partitionRows.length];
    for (int p = 1; p < firstRows.length; p++) {
      firstRows[p] = firstRows[p - 1] + partitionRows[p - 1];
    }
  }

  Communicator comm() {
    return comm;
  }

  public Arithmetic local() {
    return local;
  }

  Progress progress() {
    return progress;
  }

  Tally tally() {
    return tally;
  }

  int features() {
    return tally.features();
  }

  long[] partitionRows() {
    return partitionRows;
  }

  /** Returns how much of this rank's device a copy of some rows may take. */
  long pieceBytes() {
    return pieceBytes;
  }

  /** Returns this rank's rows, in the order of a scan. */
  List<Tiles.Run> runs() {
    if (runs == null) {
      runs = tiles.runs(partitionRows);
    }
    return runs;
  }

  /** Returns the number of a run's first row. */
  long firstRow(Tiles.Run run) {
    return firstRows[run.partition()] + run.first();
  }

  /** Replaces this rank's sums with those of all. */
  double[] sum(double... sums) {
    if (comm.size() > 1) {
      comm.allReduce(sums, ReduceOp.SUM);
    }
    return sums;
  }

  double[] accumulate(Scorer scorer) {
    return sum(local.accumulate(scorer));
  }

  /** Returns the pass of {@link Rule#PROJECTION}, for coefficients and then an offset. */
  Root.Pass projection() {
    int d = features();
    return new Root.Pass(
        d + 1,
        model -> local.accumulate(new Scorer(Rule.PROJECTION, Arrays.copyOf(model, d), model[d])));
  }

  /**
   * Computes on rank 0 alone what all must have alike, though their hosts' libraries may differ.
   */
  double[] fromRoot(Supplier<double[]> step) {
    double[] own = comm.rank() == 0 ? step.get() : new double[0];
    if (comm.size() == 1) {
      return own;
    }
    int[] length = {own.length};
    comm.broadcast(length, 0);
    double[] all = comm.rank() == 0 ? own : new double[length[0]];
    comm.broadcast(all, 0);
    return all;
  }

  /** Returns, by their numbers, the rows that the ranks which hold them ask for. */
  NavigableMap<Long, Vector> rows(Collection<Long> wanted) {
    NavigableSet<Long> numbers = new TreeSet<>(wanted);
    NavigableMap<Long, Vector> rows = new TreeMap<>();
    long[] next = new long[firstRows.length];
    runs().forEach(run -> next[run.partition()] = firstRow(run));
    tiles.forEachBatch(
        batch -> {
          List<Long> found = new ArrayList<>();
          RowDownload download = new RowDownload(comm.device(), features(), pieceBytes);
          for (Tile tile : batch) {
            long first = next[tile.block().partition()];
            next[tile.block().partition()] += tile.rows();
            for (long number : numbers.subSet(first, first + tile.rows())) {
              found.add(number);
              download.add(tile, (int) (number - first));
            }
          }
          Iterator<Vector> read = download.read().iterator();
          found.forEach(number -> rows.put(number, read.next()));
        });
    if (comm.size() > 1) {
      RowExchange.complete(this, rows);
    }
    return rows;
  }
}
