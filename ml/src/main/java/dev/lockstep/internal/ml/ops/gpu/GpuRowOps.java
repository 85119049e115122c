package dev.lockstep.internal.ml.ops.gpu;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Work;
import dev.lockstep.internal.buffer.TaskBlas;
import dev.lockstep.internal.ml.data.RankTiles;
import dev.lockstep.internal.ml.ops.LossType;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.util.Cleanup;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The passes over rows on a GPU, with cuBLAS and the kernels of {@code kernels.cu}. cuBLAS needs
 * its rows in one piece, so a range of them is first gathered into a scratch buffer.
 */
public final class GpuRowOps implements RowOps {
  /** The most features that the threads of one thread block can hold a row of. */
  private static final int MAX_FUSED_FEATURES = 8192;

  private static final int FEATURES_PER_THREAD = 16;

  /** Several waves on the largest GPUs. A constant, since it decides the order of the sums. */
  private static final int THREAD_BLOCKS = 2112;

  /** The sums of more rows would leave a sparse scatter less than full precision. */
  private static final int MAX_SCATTER_ROWS = 1 << 22;

  /** How much of a scan is on the heap at once, at three reals for each row. */
  private static final int MAX_SCANNED_REALS = 3 << 18;

  private final RankTiles tiles;
  private final int features;
  private final GpuResources gpu;

  /** How many reals one scratch buffer over a range should hold. */
  private final long workspace;

  private @Nullable List<TileIndex> keptIndexes;

  public GpuRowOps(RankTiles tiles, Device device, long workspaceBytes) {
    this.tiles = tiles;
    this.features = tiles.features();
    this.gpu = new GpuResources(device);
    this.workspace = workspaceBytes / Double.BYTES;
  }

  @Override
  public double[] moments(double[] shift) {
    DeviceView shifts = gpu.upload("model", shift);
    return sum(
        MOMENTS * features,
        (index, totals) -> {
          if (index.sparse()) {
            index.forEachRange(
                MAX_SCATTER_ROWS, range -> scatter("true", range, MOMENTS, shifts, totals));
          } else {
            index.forEachRange(Long.MAX_VALUE, range -> addDenseMoments(range, shifts, totals));
          }
        });
  }

  @Override
  public double[] gram(double[] shift, double @Nullable [] factor) {
    int width = shift.length;
    TaskBlas blas = gpu.blas();
    DeviceView shifts = gpu.upload("model", shift);
    DeviceView triangle = factor == null ? null : gpu.upload("factor", factor);
    return sum(
        width * width,
        (index, totals) ->
            index.forEachRange(
                workspace / width,
                range -> {
                  DeviceView rows = gpu.scratch("rows", (long) range.rows() * width);
                  launch("expand<0>", range, shifts, rows);
                  if (triangle != null) {
                    blas.solve(width, range.rows(), triangle, rows);
                  }
                  blas.addGram(width, range.rows(), rows, totals);
                }));
  }

  @Override
  public double[] accumulate(Scorer scorer) {
    Model model = upload(scorer);
    boolean fuses =
        scorer.outputs() == 1 && features <= MAX_FUSED_FEATURES && scorer.loss().isPointwise();
    return sum(
        scorer.totals(),
        (index, totals) -> {
          if (fuses && !index.sparse()) {
            index.forEachRange(Long.MAX_VALUE, range -> addFused(range, model, totals));
          } else {
            index.forEachRange(mostRows(index, model), range -> addInSteps(range, model, totals));
          }
        });
  }

  @Override
  public void scan(Scorer scorer, RowVisitor visitor) {
    Model model = upload(scorer);
    forEachIndex(
        index ->
            index.forEachRange(
                mostRows(index, model), range -> visit(applyLoss(range, model).scanned, visitor)));
  }

  @Override
  public double scratchBytes(double sums, double rowWidth) {
    return (double) MAX_SCANNED_REALS * Double.BYTES;
  }

  @Override
  public void close() {
    Cleanup.all(() -> close(Objects.requireNonNullElse(keptIndexes, List.of())), gpu::close);
  }

  /** A scorer on the device. */
  private record Model(
      LossType loss,
      int outputs,
      DeviceView coefficients,
      DeviceView offsets,
      DeviceView centres) {}

  /** A range's rows in one piece, if they are dense, and their r, losses and scan results. */
  private record Scored(DeviceView rows, DeviceView r, DeviceView losses, DeviceView scanned) {}

  private Model upload(Scorer scorer) {
    return new Model(
        scorer.loss(),
        scorer.outputs(),
        gpu.upload("model", scorer.coefficients()),
        gpu.upload("offsets", scorer.offsets()),
        gpu.upload("centres", scorer.centres()));
  }

  private static void visit(DeviceView all, RowVisitor visitor) {
    for (long from = 0; from < all.count(); from += MAX_SCANNED_REALS) {
      double[] scanned =
          all.view(from, Math.min(MAX_SCANNED_REALS, all.count() - from)).toDoubleArray();
      for (int i = 0; i < scanned.length; i += 3) {
        visitor.visit(scanned[i], scanned[i + 1], scanned[i + 2]);
      }
    }
  }

  private long mostRows(TileIndex index, Model model) {
    int widest = Math.max(model.outputs + 4, index.sparse() ? 0 : features);
    return Math.min(MAX_SCATTER_ROWS, workspace / widest);
  }

  private void addDenseMoments(TileIndex.Range range, DeviceView shifts, DeviceView totals) {
    int slices =
        parts(
            range.rows() / 64,
            Math.min(4L * THREAD_BLOCKS * 32 / features, workspace / totals.count()));
    DeviceView partial = gpu.scratch("partial", slices * totals.count());
    Work unused =
        gpu.bySlice("denseMoments<0>", features, slices)
            .launch(range.with(features, shifts, partial));
    gpu.addColumns(partial, slices, totals);
  }

  /** Reads each row once, for its score and for its share of the sums. */
  private void addFused(TileIndex.Range range, Model model, DeviceView totals) {
    int threads = 1;
    while (threads * FEATURES_PER_THREAD < features || threads < Math.min(32, features / 2)) {
      threads *= 2;
    }
    int items = (features - 1) / threads + 1;
    int threadBlocks =
        parts(range.rows() / 32, Math.min(THREAD_BLOCKS, workspace / totals.count()));
    DeviceView partial = gpu.scratch("partial", threadBlocks * totals.count());
    Work unused =
        gpu.kernel("fused<" + model.loss + ", " + threads + ", " + items + ">")
            .block(Math.max(256, threads), 1, 1)
            .grid(threadBlocks, 1, 1)
            .launch(range.with(features, model.coefficients, model.offsets, partial));
    gpu.addColumns(partial, threadBlocks, totals);
  }

  private void addInSteps(TileIndex.Range range, Model model, DeviceView totals) {
    Scored scored = applyLoss(range, model);
    long plain = model.coefficients.count();
    if (range.index().sparse()) {
      scatter("false", range, model.outputs, scored.r, totals.view(0, plain));
    } else {
      gpu.blas().addProduct(model.outputs, features, range.rows(), scored.r, scored.rows, totals);
    }
    gpu.addColumns(scored.r, range.rows(), totals.view(plain, model.outputs));
    gpu.addColumns(scored.losses, range.rows(), totals.view(plain + model.outputs, 1));
  }

  private Scored applyLoss(TileIndex.Range range, Model model) {
    long count = range.rows();
    boolean sparse = range.index().sparse();
    Scored scored =
        new Scored(
            gpu.scratch("rows", sparse ? 0 : count * features),
            gpu.scratch("scores", count * model.outputs),
            gpu.scratch("losses", count),
            gpu.scratch("scanned", 3 * count));
    if (sparse) {
      launch("sparseScores<0>", range, model.outputs, model.coefficients, scored.r);
    } else {
      launch("gather<0>", range, scored.rows);
      gpu.blas()
          .multiply(
              model.outputs, range.rows(), features, model.coefficients, scored.rows, scored.r);
    }
    launch(
        "judge<" + model.loss + ">",
        range,
        model.outputs,
        model.offsets,
        model.centres,
        scored.r,
        scored.losses,
        scored.scanned);
    return scored;
  }

  /**
   * Adds a sparse range's terms to their columns' totals. {@code moments} is the kernel's template
   * argument.
   */
  private void scatter(
      String moments, TileIndex.Range range, int outputs, DeviceView given, DeviceView totals) {
    // A wide model is taken in bands of columns, so that the bins stay within the workspace.
    int band = (int) Math.min(features, Math.max(1, workspace / outputs));
    for (int first = 0; first < features; first += band) {
      int width = Math.min(band, features - first);
      DeviceView part = totals.view((long) first * outputs, (long) width * outputs);
      DeviceView bins = gpu.scratch("bins", 3 * part.count());
      launch("scatter<" + moments + ">", range, outputs, given, first, width, false, bins);
      launch("scatter<" + moments + ">", range, outputs, given, first, width, true, bins);
      Work unused =
          gpu.kernel("emptyBins<0>").threads(part.count()).launch(bins, part.count(), part);
    }
  }

  private void launch(String kernel, TileIndex.Range range, Object... arguments) {
    Work unused = gpu.byRow(kernel, range.rows()).launch(range.with(features, arguments));
  }

  private double[] sum(int length, BiConsumer<TileIndex, DeviceView> add) {
    try (DeviceBuffer totals = gpu.device().allocate(ElementType.FLOAT64, length)) {
      forEachIndex(index -> add.accept(index, totals));
      return totals.toDoubleArray();
    }
  }

  private void forEachIndex(Consumer<TileIndex> action) {
    tiles.forEachBatch(
        batch -> {
          List<TileIndex> indexes =
              keptIndexes != null ? keptIndexes : TileIndex.of(batch, gpu.device());
          keptIndexes = tiles.shard().isStreamed() ? null : indexes;
          indexes.forEach(action);
          close(keptIndexes == null ? indexes : List.of());
        });
  }

  private static int parts(long wanted, long most) {
    return (int) Math.max(1, Math.min(wanted, Math.min(most, 65_535)));
  }

  private static void close(List<TileIndex> indexes) {
    indexes.forEach(index -> index.entries().close());
  }
}
