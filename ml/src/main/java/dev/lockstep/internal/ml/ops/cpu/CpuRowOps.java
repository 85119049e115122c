package dev.lockstep.internal.ml.ops.cpu;

import dev.lockstep.DeviceView;
import dev.lockstep.internal.ml.data.RankTiles;
import dev.lockstep.internal.ml.data.Tile;
import dev.lockstep.internal.ml.ops.DeviceScorer;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.ops.Workers;
import dev.ludovic.netlib.blas.JavaBLAS;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The passes over rows on the CPU backend. Each worker thread always takes the same tiles and has
 * sums of its own, so the same input gives the same bits.
 */
public final class CpuRowOps implements RowOps {
  /** For less, handing work to a thread costs more than doing it. */
  private static final long BYTES_PER_THREAD = 512 << 10;

  private final RankTiles tiles;
  private final int features;
  private final Workers threads;
  private final List<RowChunk> chunks;

  public CpuRowOps(RankTiles tiles, Workers threads) {
    this.tiles = tiles;
    this.features = tiles.features();
    this.threads = threads;
    long workers = Math.max(1, Math.min(threads.cores(), tiles.shard().bytes() / BYTES_PER_THREAD));
    this.chunks = Stream.generate(() -> new RowChunk(features)).limit(workers).toList();
  }

  @Override
  public void moments(double[] shift, DeviceView sums) {
    sum(sums, () -> (chunk, own) -> addMoments(chunk, shift, own));
  }

  @Override
  public void gram(double[] shift, double @Nullable [] factor, DeviceView sums) {
    sum(
        sums,
        () -> {
          CpuGram gram = new CpuGram(shift, factor);
          return (chunk, own) -> gram.add(chunk, own, 0);
        });
  }

  @Override
  public void grams(double[] shift, Scorer scorer, int count, DeviceView sums) {
    sum(
        sums,
        () -> {
          CpuScores scores = new CpuScores(scorer);
          CpuGram gram = new CpuGram(shift, null);
          return (chunk, own) -> scores.addGrams(chunk, gram, count, own);
        });
  }

  @Override
  public void accumulate(Scorer scorer, DeviceView sums) {
    sum(sums, () -> new CpuScores(scorer)::add);
  }

  /** BLAS takes only arrays, so the model is on the heap for the length of the pass. */
  @Override
  public void accumulate(DeviceScorer scorer, DeviceView sums) {
    accumulate(scorer.download(), sums);
  }

  @Override
  public void scan(Scorer scorer, RowVisitor visitor) {
    List<CpuScores> scores = chunks.stream().map(unused -> new CpuScores(scorer)).toList();
    tiles.forEachBatch(
        batch -> {
          for (int from = 0; from < batch.size(); from += chunks.size()) {
            scan(
                batch.subList(from, Math.min(batch.size(), from + chunks.size())), scores, visitor);
          }
        });
  }

  @Override
  public double scratchBytes(double sums, double rowWidth) {
    // A thread copies up to a tile, and its part of a scan's results is about as large.
    double thread = 2.0 * tiles.largestTileBytes() + Double.BYTES * rowWidth * RowChunk.MAX_ROWS;
    return chunks.size() * thread
        + Double.BYTES * Math.max(extraSums(sums), extraSums((double) MOMENTS * features));
  }

  @Override
  public void close() {}

  /** Takes a tile for each thread. */
  private void scan(List<Tile> some, List<CpuScores> scores, RowVisitor visitor) {
    double[][] scanned = new double[some.size()][];
    threads.inParallel(
        some.size(),
        worker -> {
          scanned[worker] = new double[3 * some.get(worker).rows()];
          forEachChunk(
              some.get(worker),
              worker,
              from -> scores.get(worker).scan(chunks.get(worker), scanned[worker], 3 * from));
        });
    for (int worker = 0; worker < scanned.length; worker++) {
      for (int i = 0; i < scanned[worker].length; i += 3) {
        visitor.visit(scanned[worker][i], scanned[worker][i + 1], scanned[worker][i + 2]);
      }
    }
  }

  private void sum(DeviceView totals, Supplier<BiConsumer<RowChunk, double[]>> adder) {
    int length = (int) totals.count();
    int workers = workers(length);
    double[][] sums = new double[workers][length];
    List<BiConsumer<RowChunk, double[]>> adders = Stream.generate(adder).limit(workers).toList();
    tiles.forEachBatch(
        batch ->
            threads.inParallel(
                workers,
                worker -> {
                  for (int i = worker; i < batch.size(); i += workers) {
                    forEachChunk(
                        batch.get(i),
                        worker,
                        from -> adders.get(worker).accept(chunks.get(worker), sums[worker]));
                  }
                }));
    for (int worker = 1; worker < workers; worker++) {
      JavaBLAS.getInstance().daxpy(length, 1, sums[worker], 1, sums[0], 1);
    }
    totals.copyFrom(sums[0]);
  }

  /** Returns how many threads can have sums of this length within an eighth of the heap. */
  private int workers(double length) {
    double affordable = Runtime.getRuntime().maxMemory() / 8.0 / Double.BYTES / length;
    return (int) Math.max(1, Math.min(chunks.size(), affordable));
  }

  private double extraSums(double length) {
    return (workers(length) - 1) * length;
  }

  private void forEachChunk(Tile tile, int worker, IntConsumer action) {
    threads.checkAlive();
    for (int from = 0; from < tile.rows(); from += RowChunk.MAX_ROWS) {
      chunks.get(worker).read(tile, from);
      action.accept(from);
    }
  }

  private static void addMoments(RowChunk chunk, double[] shift, double[] sums) {
    for (int row = 0; row < chunk.rows; row++) {
      double weight = chunk.weights[row];
      for (int entry = chunk.starts[row]; entry < chunk.starts[row + 1]; entry++) {
        int column = chunk.column(row, entry);
        double away = chunk.values[entry] - shift[column];
        sums[MOMENTS * column] += weight * away;
        sums[MOMENTS * column + 1] += weight * away * away;
        sums[MOMENTS * column + 2] += weight;
        sums[MOMENTS * column + 3]++;
      }
    }
  }
}
