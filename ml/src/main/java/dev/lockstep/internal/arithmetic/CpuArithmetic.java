package dev.lockstep.internal.arithmetic;

import dev.lockstep.internal.util.Threads;
import dev.ludovic.netlib.blas.JavaBLAS;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Threads over host memory. Each has fixed tiles and sums of its own, so the bits repeat. */
public final class CpuArithmetic implements Arithmetic {
  /** For less, handing work to a thread costs more than doing it. */
  private static final long BYTES_PER_THREAD = 512 << 10;

  private final Tiles tiles;
  private final int features;
  private final Runnable checkAlive;
  private final List<Chunk> chunks;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(body -> Threads.create("arithmetic", body));

  /** {@code checkAlive} throws, on any thread, once the task is to stop. */
  public CpuArithmetic(Tiles tiles, int cores, Runnable checkAlive) {
    this.tiles = tiles;
    this.features = tiles.features();
    this.checkAlive = checkAlive;
    long lanes = Math.max(1, Math.min(cores, tiles.shard().bytes() / BYTES_PER_THREAD));
    this.chunks = Stream.generate(() -> new Chunk(features)).limit(lanes).toList();
  }

  @Override
  public double[] moments(double[] shift) {
    return sum(MOMENTS * features, () -> (chunk, sums) -> addMoments(chunk, shift, sums));
  }

  @Override
  public double[] gram(double[] shift, double @Nullable [] factor) {
    return sum(shift.length * shift.length, () -> new CpuGram(shift, factor)::add);
  }

  @Override
  public double[] accumulate(Scorer scorer) {
    return sum(scorer.totals(), () -> new CpuScores(scorer)::add);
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
    // A thread copies up to a tile, and a scan shows about as much of one.
    double thread = 2.0 * tiles.largestTileBytes() + Double.BYTES * rowWidth * Chunk.MAX_ROWS;
    return chunks.size() * thread
        + Double.BYTES * Math.max(extraSums(sums), extraSums((double) MOMENTS * features));
  }

  @Override
  public void close() {
    threads.shutdown();
  }

  /** Takes a tile for each thread. */
  private void scan(List<Tile> group, List<CpuScores> scores, RowVisitor visitor) {
    double[][] shown = new double[group.size()][];
    inParallel(
        group.size(),
        lane -> {
          shown[lane] = new double[3 * group.get(lane).rows()];
          forEachChunk(
              group.get(lane),
              lane,
              from -> scores.get(lane).show(chunks.get(lane), shown[lane], 3 * from));
        });
    for (int lane = 0; lane < shown.length; lane++) {
      for (int i = 0; i < shown[lane].length; i += 3) {
        visitor.visit(shown[lane][i], shown[lane][i + 1], shown[lane][i + 2]);
      }
    }
  }

  private double[] sum(int length, Supplier<BiConsumer<Chunk, double[]>> adder) {
    int lanes = lanes(length);
    double[][] sums = new double[lanes][length];
    List<BiConsumer<Chunk, double[]>> adders = Stream.generate(adder).limit(lanes).toList();
    tiles.forEachBatch(
        batch ->
            inParallel(
                lanes,
                lane -> {
                  for (int i = lane; i < batch.size(); i += lanes) {
                    forEachChunk(
                        batch.get(i),
                        lane,
                        from -> adders.get(lane).accept(chunks.get(lane), sums[lane]));
                  }
                }));
    for (int lane = 1; lane < lanes; lane++) {
      JavaBLAS.getInstance().daxpy(length, 1, sums[lane], 1, sums[0], 1);
    }
    return sums[0];
  }

  /** Returns how many threads can have sums of this length within an eighth of the heap. */
  private int lanes(double length) {
    double affordable = Runtime.getRuntime().maxMemory() / 8.0 / Double.BYTES / length;
    return (int) Math.max(1, Math.min(chunks.size(), affordable));
  }

  private double extraSums(double length) {
    return (lanes(length) - 1) * length;
  }

  private void forEachChunk(Tile tile, int lane, IntConsumer action) {
    checkAlive.run();
    for (int from = 0; from < tile.rows(); from += Chunk.MAX_ROWS) {
      chunks.get(lane).read(tile, from);
      action.accept(from);
    }
  }

  /** It waits for every thread, whatever happens: the tiles may be freed once it returns. */
  private void inParallel(int lanes, IntConsumer work) {
    List<CompletableFuture<Void>> others = new ArrayList<>();
    try {
      for (int lane = 1; lane < lanes; lane++) {
        int own = lane;
        others.add(CompletableFuture.runAsync(() -> work.accept(own), threads));
      }
      work.accept(0);
    } finally {
      others.forEach(other -> other.exceptionally(failure -> null).join());
    }
    others.forEach(CompletableFuture::join);
  }

  private static void addMoments(Chunk chunk, double[] shift, double[] sums) {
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
