package dev.lockstep.internal.ml.ops.gpu;

import dev.lockstep.Device;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Kernel;
import dev.lockstep.Matrix;
import dev.lockstep.Work;
import dev.lockstep.internal.ml.data.RankTiles;
import dev.lockstep.internal.ml.ops.DeviceScorer;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.Scorer;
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
  /** Several waves on the largest GPUs. A constant, since it decides the order of the sums. */
  private static final int THREAD_BLOCKS = 2112;

  /** The sums of more rows would leave a sparse scatter less than full precision. */
  private static final int MAX_SCATTER_ROWS = 1 << 22;

  /** The copies of a scatter's bins, and all their sums, which should fit into the GPU's cache. */
  private static final int MAX_COPIES = 128;

  private static final int MAX_COPIED_SUMS = 1 << 20;

  /** A product in floats loses digits with the rows that it sums, so its ranges are short. */
  private static final int MAX_FLOAT_ROWS = 1 << 16;

  /** How much of a scan is on the heap at once, at three reals for each row. */
  private static final int MAX_SCANNED_REALS = 3 << 18;

  private final RankTiles tiles;
  private final int features;
  private final ElementType computeType;
  private final GpuResources gpu;

  /** How many reals one scratch buffer over a range should hold. */
  private final long workspace;

  private @Nullable List<TileIndex> keptIndexes;

  /** {@code computeType} is that of products over dense rows, and of Gram matrices. */
  public GpuRowOps(RankTiles tiles, Device device, long workspaceBytes, ElementType computeType) {
    this.computeType = computeType;
    this.tiles = tiles;
    this.features = tiles.features();
    this.gpu = new GpuResources(device);
    this.workspace = workspaceBytes / Double.BYTES;
  }

  @Override
  public void moments(double[] shift, DeviceView sums) {
    DeviceView shifts = gpu.upload("model", shift);
    forEachIndex(
        index -> {
          if (index.sparse()) {
            index.forEachRange(
                MAX_SCATTER_ROWS,
                range -> scatter(KernelNames.SCATTER_MOMENTS, range, MOMENTS, shifts, sums));
          } else {
            index.forEachRange(Long.MAX_VALUE, range -> addDenseMoments(range, shifts, sums));
          }
        });
  }

  @Override
  public void gram(double[] shift, double @Nullable [] factor, DeviceView sums) {
    int width = shift.length;
    DeviceView shifts = gpu.upload("model", shift);
    // Read row by row, a column-major upper triangle is its own transpose.
    Matrix lower = factor == null ? null : gpu.upload("factor", factor).asMatrix(width, width);
    ElementType real = factor == null ? computeType : ElementType.FLOAT64;
    forEachIndex(
        index ->
            index.forEachRange(
                mostRows(real, width),
                range -> {
                  DeviceView rows = gpu.scratch("rows", real, (long) range.rows() * width);
                  launch(gpu.kernel(KernelNames.expand(real)), range, shifts, rows);
                  Matrix byColumn = rows.asMatrix(range.rows(), width).transpose();
                  if (lower != null) {
                    byColumn.trsm(lower, false);
                  }
                  gpu.addProduct(
                      "gram",
                      real,
                      sums,
                      (square, kept) ->
                          square.asMatrix(width, width).transpose().syrk(1, byColumn, kept));
                }));
  }

  @Override
  public void grams(double[] shift, Scorer scorer, int count, DeviceView sums) {
    DeviceView shifts = gpu.upload("shift", shift);
    DeviceScorer model = upload(scorer);
    forEachIndex(
        index ->
            index.forEachRange(
                Math.min(mostRows(index, model), workspace / count / shift.length),
                range -> addGrams(range, model, shifts, count, sums)));
  }

  @Override
  public void accumulate(Scorer scorer, DeviceView sums) {
    accumulate(upload(scorer), sums);
  }

  @Override
  public void accumulate(DeviceScorer scorer, DeviceView sums) {
    forEachIndex(
        scorer,
        (index, model) -> {
          if (KernelNames.fuses(features, index.sparse(), model.loss())) {
            index.forEachRange(Long.MAX_VALUE, range -> addFused(range, model, sums));
          } else {
            index.forEachRange(mostRows(index, model), range -> addInSteps(range, model, sums));
          }
        });
  }

  @Override
  public void scan(Scorer scorer, RowVisitor visitor) {
    forEachIndex(
        upload(scorer),
        (index, model) ->
            index.forEachRange(
                mostRows(index, model), range -> visit(applyLoss(range, model).scanned, visitor)));
  }

  @Override
  public double scratchBytes(double sums, double rowWidth) {
    return (double) MAX_SCANNED_REALS * Double.BYTES;
  }

  @Override
  public void close() {
    try (gpu) {
      close(Objects.requireNonNullElse(keptIndexes, List.of()));
    }
  }

  /**
   * A range's rows in one piece, if they are dense, and their results: weighted, and as a scan's.
   */
  private record Scored(
      DeviceView rows, DeviceView slopes, DeviceView results, DeviceView scanned) {}

  private DeviceScorer upload(Scorer scorer) {
    return new DeviceScorer(
        scorer.loss(),
        gpu.upload("model", scorer.coefficients()),
        gpu.upload("offsets", scorer.offsets()),
        gpu.upload("parameters", scorer.parameters()));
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

  private long mostRows(TileIndex index, DeviceScorer model) {
    int widest = Math.max(model.outputs() + RESULTS + 3, index.sparse() ? 0 : features);
    return Math.min(MAX_SCATTER_ROWS, mostRows(model.type(), widest));
  }

  private long mostRows(ElementType real, int width) {
    return Math.min(
        workspace / width, real == ElementType.FLOAT32 ? MAX_FLOAT_ROWS : Long.MAX_VALUE);
  }

  private void addDenseMoments(TileIndex.Range range, DeviceView shifts, DeviceView totals) {
    int slices =
        parts(
            range.rows() / 64,
            Math.min(4L * THREAD_BLOCKS * 32 / features, workspace / totals.count()));
    DeviceView partial = gpu.scratch("partial", slices * totals.count());
    Work unused =
        gpu.bySlice(KernelNames.DENSE_MOMENTS, features, slices)
            .launch(range.with(features, shifts, partial));
    gpu.addColumns(partial, slices, totals);
  }

  /** Reads each row once, for its score and for its share of the sums. */
  private void addFused(TileIndex.Range range, DeviceScorer model, DeviceView totals) {
    int threadBlocks =
        parts(range.rows() / 32, Math.min(THREAD_BLOCKS, workspace / totals.count()));
    DeviceView partial = gpu.scratch("partial", threadBlocks * totals.count());
    boolean sparse = range.index().sparse();
    Kernel kernel = gpu.kernel(KernelNames.fused(model.type(), features, sparse), model.loss());
    Kernel shaped =
        sparse
            ? kernel
                .block(KernelNames.SPARSE_WARPS * gpu.device().warpSize(), 1, 1)
                .sharedMemory(KernelNames.SPARSE_WARPS * (int) totals.count() * Double.BYTES)
            : kernel.block(Math.max(256, KernelNames.fusedThreads(features)), 1, 1);
    Work unused =
        shaped
            .grid(threadBlocks, 1, 1)
            .launch(
                range.with(
                    features, model.coefficients(), model.offsets(), model.parameters(), partial));
    gpu.addColumns(partial, threadBlocks, totals);
  }

  private void addInSteps(TileIndex.Range range, DeviceScorer model, DeviceView totals) {
    Scored scored = applyLoss(range, model);
    long plain = model.coefficients().count();
    if (range.index().sparse()) {
      scatter(
          KernelNames.SCATTER_SLOPES, range, model.outputs(), scored.slopes, totals.view(0, plain));
    } else {
      Matrix rows = scored.rows.asMatrix(range.rows(), features);
      Matrix slopes = scored.slopes.asMatrix(range.rows(), model.outputs());
      gpu.addProduct(
          "product",
          model.type(),
          totals.view(0, plain),
          (product, kept) ->
              product.asMatrix(features, model.outputs()).gemm(1, rows.transpose(), slopes, kept));
    }
    gpu.addColumns(scored.slopes, range.rows(), totals.view(plain, model.outputs()));
    gpu.addColumns(scored.results, range.rows(), totals.view(plain + model.outputs(), RESULTS));
  }

  /** One product gives all the matrices, since each alone would be too narrow for cuBLAS. */
  private void addGrams(
      TileIndex.Range range, DeviceScorer model, DeviceView shifts, int count, DeviceView totals) {
    Scored scored = applyLoss(range, model);
    int width = features + 2;
    DeviceView plain = gpu.scratch("rows", (long) range.rows() * width);
    DeviceView weighted = gpu.scratch("weighted", plain.count() * count);
    launch(
        gpu.kernel(KernelNames.WEIGH_ROWS),
        range,
        shifts,
        model.outputs(),
        count,
        scored.slopes,
        scored.scanned,
        plain,
        weighted);
    long squares = totals.count() - RESULTS;
    totals
        .view(0, squares)
        .asMatrix(count * width, width)
        .gemm(
            1,
            weighted.asMatrix(range.rows(), count * width).transpose(),
            plain.asMatrix(range.rows(), width),
            1);
    gpu.addColumns(scored.results, range.rows(), totals.view(squares, RESULTS));
  }

  private Scored applyLoss(TileIndex.Range range, DeviceScorer model) {
    long count = range.rows();
    boolean sparse = range.index().sparse();
    Scored scored =
        new Scored(
            gpu.scratch("rows", model.type(), sparse ? 0 : count * features),
            gpu.scratch("scores", model.type(), count * model.outputs()),
            gpu.scratch("results", RESULTS * count),
            gpu.scratch("scanned", 3 * count));
    if (sparse) {
      launch(
          gpu.kernel(KernelNames.SPARSE_SCORES),
          range,
          model.outputs(),
          model.coefficients(),
          scored.slopes);
    } else {
      launch(gpu.kernel(KernelNames.gather(model.type())), range, scored.rows);
      Matrix rows = scored.rows.asMatrix(range.rows(), features);
      Matrix scores = scored.slopes.asMatrix(range.rows(), model.outputs());
      scores.gemm(rows, model.coefficients().asMatrix(features, model.outputs()));
    }
    launch(
        gpu.kernel(KernelNames.applyLoss(model.type(), model.loss()), model.loss()),
        range,
        model.outputs(),
        model.offsets(),
        model.parameters(),
        scored.slopes,
        scored.results,
        scored.scanned);
    return scored;
  }

  /** Adds a sparse range's terms to their columns' totals. */
  private void scatter(
      String kernel, TileIndex.Range range, int outputs, DeviceView given, DeviceView totals) {
    // A wide model is taken in bands of columns, so that the bins stay within the workspace.
    int band = (int) Math.min(features, Math.max(1, workspace / outputs));
    for (int first = 0; first < features; first += band) {
      int width = Math.min(band, features - first);
      DeviceView part = totals.view((long) first * outputs, (long) width * outputs);
      int copies =
          parts(
              Math.min(MAX_COPIES, range.rows() / 16),
              Math.min(workspace, MAX_COPIED_SUMS) / part.count());
      DeviceView bins = gpu.scratch("bins", 3L * copies * part.count());
      launch(gpu.kernel(kernel), range, outputs, given, first, width, copies, false, bins);
      launch(gpu.kernel(kernel), range, outputs, given, first, width, copies, true, bins);
      Work unused =
          gpu.kernel(KernelNames.EMPTY_BINS)
              .threads(part.count())
              .launch(bins, part.count(), copies, part);
    }
  }

  /** Launches a kernel with a warp for each row. */
  private void launch(Kernel kernel, TileIndex.Range range, Object... arguments) {
    Work unused =
        kernel
            .threads((long) gpu.device().warpSize() * range.rows())
            .launch(range.with(features, arguments));
  }

  /** Passes each index with the model in the type in which its rows are computed. */
  private void forEachIndex(DeviceScorer model, BiConsumer<TileIndex, DeviceScorer> action) {
    DeviceScorer forDense =
        computeType == model.type()
            ? model
            : new DeviceScorer(
                model.loss(),
                gpu.toFloats("model", model.coefficients()),
                gpu.toFloats("offsets", model.offsets()),
                gpu.toFloats("parameters", model.parameters()));
    forEachIndex(index -> action.accept(index, index.sparse() ? model : forDense));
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
