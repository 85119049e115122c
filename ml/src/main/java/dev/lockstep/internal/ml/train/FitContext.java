package dev.lockstep.internal.ml.train;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.Work;
import dev.lockstep.internal.ml.data.RankTiles;
import dev.lockstep.internal.ml.data.RowDownload;
import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.data.Tile;
import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.ops.Workers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.spark.ml.linalg.Vector;
import org.jspecify.annotations.Nullable;

/**
 * What an {@link Algorithm} has on a rank: the rank's rows, the statistics of all rows, and sums
 * over all ranks. Its methods that use the communicator are collective, so every rank must call
 * them in the same order.
 */
public final class FitContext {
  /** Large enough to hide a call's cost. */
  public static final long MAX_PIECE_BYTES = 4 << 20;

  /** Half the squared score. Its sums multiply a vector by the rows and then their transpose. */
  public static final Loss PROJECTION =
      new Loss(
          Loss.Shape.POINTWISE,
          """
          double score = row.score(0);
          row.setSlope(0, score);
          return score * score / 2;
          """);

  private final Communicator comm;
  private final RankTiles tiles;
  private final RowOps local;
  private final Workers workers;
  private final RowStats stats;
  private final long[] partitionRows;
  private final long pieceBytes;
  private final Progress progress;
  private final RankMemory memory;

  /** By partition, the number of its first row. Rows are numbered through the partitions. */
  private final long[] firstRows;

  private @Nullable List<RankTiles.Segment> segments;

  /**
   * Makes no call on the communicator.
   *
   * @param partitionRows by partition, the rows in its tiles, on whichever ranks they are
   * @param workspaceBytes the size that a scratch buffer on this rank's device should keep to
   */
  public FitContext(
      Communicator comm,
      RankTiles tiles,
      RowOps local,
      Workers workers,
      RowStats stats,
      long[] partitionRows,
      long workspaceBytes,
      Progress progress,
      RankMemory memory) {
    this.memory = memory;
    this.progress = progress;
    this.comm = comm;
    this.tiles = tiles;
    this.local = local;
    this.workers = workers;
    this.stats = stats;
    this.partitionRows = partitionRows;
    this.pieceBytes = Math.min(MAX_PIECE_BYTES, workspaceBytes);
    this.firstRows = new long[partitionRows.length];
    for (int p = 1; p < firstRows.length; p++) {
      firstRows[p] = firstRows[p - 1] + partitionRows[p - 1];
    }
  }

  public Communicator comm() {
    return comm;
  }

  public RowOps local() {
    return local;
  }

  public RankTiles tiles() {
    return tiles;
  }

  public Workers workers() {
    return workers;
  }

  public Progress progress() {
    return progress;
  }

  public RankMemory memory() {
    return memory;
  }

  public RowStats stats() {
    return stats;
  }

  /** Refuses more classes than the driver saw. A retry loads some rows again, which may differ. */
  public void checkClasses(int classes) {
    if (stats.classes() > classes) {
      throw new IllegalArgumentException(
          "The rows have more classes since they were loaded again. Checkpoint an input that is"
              + " random.");
    }
  }

  public int features() {
    return stats.features();
  }

  public long[] partitionRows() {
    return partitionRows;
  }

  /** Returns how much of this rank's device a copy of some rows may take. */
  long pieceBytes() {
    return pieceBytes;
  }

  /** Returns this rank's segments, in the order of a scan. */
  public List<RankTiles.Segment> segments() {
    if (segments == null) {
      segments = tiles.segments(partitionRows);
    }
    return segments;
  }

  /** Returns the number of a segment's first row. */
  public long firstRow(RankTiles.Segment segment) {
    return firstRows[segment.partition()] + segment.first();
  }

  /** Replaces this rank's sums with those of all. */
  public double[] sum(double... sums) {
    if (comm.size() > 1) {
      comm.allReduce(sums, ReduceOp.SUM);
    }
    return sums;
  }

  /** Returns the sums of all ranks' passes. They leave the device only after the allreduce. */
  public double[] sum(int length, Consumer<DeviceView> pass) {
    try (DeviceBuffer sums = comm.device().allocate(ElementType.FLOAT64, length)) {
      pass.accept(sums);
      sum(sums);
      return sums.toDoubleArray();
    }
  }

  /** Replaces this rank's sums on the device with those of all, and does not wait. */
  public void sum(DeviceView sums) {
    if (comm.size() > 1) {
      Work unused = comm.allReduce(sums, ReduceOp.SUM);
    }
  }

  /** Returns {@link RowOps#accumulate} of all ranks' rows. */
  public double[] accumulate(Scorer scorer) {
    return sum(scorer.totals(), sums -> local.accumulate(scorer, sums));
  }

  /** Returns the pass of {@link #PROJECTION}, for coefficients and then an offset. */
  public PassCoordinator.Pass projection() {
    int d = features();
    return new PassCoordinator.Pass(
        d + 1,
        d + 1 + RowOps.RESULTS,
        (model, sums) ->
            local.accumulate(new Scorer(PROJECTION, Arrays.copyOf(model, d), model[d]), sums));
  }

  /**
   * Runs a step on rank 0 and broadcasts its result. Use it where all ranks need the same bits,
   * since their hosts' math libraries may differ.
   */
  public double[] fromRoot(Supplier<double[]> step) {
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

  /** Is {@link #fromRoot} for a draw of rows' numbers. */
  public List<Long> drawnOnRoot(Supplier<List<Long>> draw) {
    double[] numbers = fromRoot(() -> draw.get().stream().mapToDouble(Long::doubleValue).toArray());
    return Arrays.stream(numbers).mapToObj(number -> (long) number).toList();
  }

  /**
   * Returns rows by their numbers, the same on every rank. A row is included if the rank that holds
   * it asks for it.
   */
  public NavigableMap<Long, Vector> rows(Collection<Long> wanted) {
    NavigableMap<Long, Vector> rows = new TreeMap<>();
    forEachBatchOf(
        wanted,
        places -> {
          RowDownload download = new RowDownload(comm.device(), features(), pieceBytes);
          places.forEach(place -> download.add(place.tile, place.row));
          Iterator<Vector> read = download.read().iterator();
          places.forEach(place -> rows.put(place.number, read.next()));
        });
    if (comm.size() > 1) {
      RowExchange.complete(this, rows);
    }
    return rows;
  }

  /** Returns the weights of those of the rows that this rank holds, by their numbers. */
  public Map<Long, Double> ownWeights(Collection<Long> wanted) {
    Map<Long, Double> own = new HashMap<>();
    forEachBatchOf(
        wanted,
        places -> {
          double[] ofTile = {};
          long read = -1;
          for (Place place : places) {
            // A tile's places are neighbours, so each tile is read once.
            if (place.number - place.row != read) {
              read = place.number - place.row;
              ofTile = place.tile.readWeights();
            }
            own.put(place.number, ofTile.length == 0 ? 1 : ofTile[place.row]);
          }
        });
    return own;
  }

  private record Place(long number, Tile tile, int row) {}

  /** Passes, for each batch, where those of the rows are that it has. */
  private void forEachBatchOf(Collection<Long> wanted, Consumer<List<Place>> action) {
    NavigableSet<Long> numbers = new TreeSet<>(wanted);
    long[] next = new long[firstRows.length];
    segments().forEach(segment -> next[segment.partition()] = firstRow(segment));
    tiles.forEachBatch(
        batch -> {
          List<Place> places = new ArrayList<>();
          for (Tile tile : batch) {
            long first = next[tile.block().partition()];
            next[tile.block().partition()] += tile.rows();
            for (long number : numbers.subSet(first, first + tile.rows())) {
              places.add(new Place(number, tile, (int) (number - first)));
            }
          }
          action.accept(places);
        });
  }

  /**
   * Returns all ranks' values, in the order of the ranks. Objects would first have to set up Kryo.
   */
  public double[] allGather(double[] own) {
    double[] lengths = new double[comm.size()];
    lengths[comm.rank()] = own.length;
    long[] counts = Arrays.stream(sum(lengths)).mapToLong(count -> (long) count).toArray();
    try (DeviceBuffer input = comm.device().upload(own);
        DeviceBuffer all =
            comm.device().allocate(ElementType.FLOAT64, Arrays.stream(counts).sum())) {
      comm.allGather(input, all, counts).await();
      return all.toDoubleArray();
    }
  }
}
