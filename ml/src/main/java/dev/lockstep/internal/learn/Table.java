package dev.lockstep.internal.learn;

import dev.lockstep.Communicator;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.arithmetic.Arithmetic;
import dev.lockstep.internal.arithmetic.Scorer;
import dev.lockstep.internal.arithmetic.Tile;
import dev.lockstep.internal.arithmetic.Tiles;
import dev.lockstep.internal.spark.Bytes;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;

/** All ranks' rows, as one of them sees them. Every rank must make the same calls. */
public final class Table {
  private final Communicator comm;
  private final Tiles tiles;
  private final Arithmetic local;
  private final Tally tally;
  private final Progress progress;

  /** By partition, the number of its first row; and then the number of rows. */
  private final long[] firstRows;

  public Table(
      Communicator comm, Tiles tiles, Arithmetic local, List<Tally> partitions, Progress progress) {
    this.progress = progress;
    this.comm = comm;
    this.tiles = tiles;
    this.local = local;
    this.tally = Tally.of(partitions);
    this.firstRows = new long[partitions.size() + 1];
    for (int p = 0; p < partitions.size(); p++) {
      firstRows[p + 1] = firstRows[p] + partitions.get(p).rows();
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

  int partitions() {
    return firstRows.length - 1;
  }

  /** Rows are numbered through the partitions. The one after the last starts at their count. */
  long firstRow(int partition) {
    return firstRows[partition];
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

  /** Computes on rank 0 alone what all must have alike, though their hosts' LAPACKs may differ. */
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

  /** Returns the rows that any rank asks for, by their numbers. */
  NavigableMap<Long, Vector> rows(Collection<Long> wanted) {
    NavigableSet<Long> numbers = new TreeSet<>(wanted);
    TreeMap<Long, Vector> own = new TreeMap<>();
    long[] next = firstRows.clone();
    tiles.forEachBatch(
        batch -> {
          for (Tile tile : batch) {
            long first = next[tile.block().partition()];
            next[tile.block().partition()] += tile.rows();
            for (long number : numbers.subSet(first, first + tile.rows())) {
              Tile.Row row = tile.row((int) (number - first));
              own.put(
                  number,
                  row.columns() == null
                      ? Vectors.dense(row.values())
                      : Vectors.sparse(features(), row.columns(), row.values()));
            }
          }
        });
    NavigableMap<Long, Vector> all = new TreeMap<>();
    for (byte[] part : comm.allGatherObjects(Bytes.of(own))) {
      all.putAll(Bytes.<TreeMap<Long, Vector>>read(part));
    }
    return all;
  }
}
