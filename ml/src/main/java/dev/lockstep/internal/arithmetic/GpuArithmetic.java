package dev.lockstep.internal.arithmetic;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Work;
import dev.lockstep.internal.buffer.TaskBlas;
import dev.lockstep.internal.util.Cleanup;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * cuBLAS and the kernels of {@code kernels.cu}. cuBLAS needs its rows in one piece, so those of a
 * window are first gathered into a workspace.
 */
public final class GpuArithmetic implements Arithmetic {
  /** The most features that the threads of one block can hold a row of. */
  private static final int MAX_FUSED_FEATURES = 8192;

  private static final int FEATURES_PER_THREAD = 16;

  /** Several waves on the largest GPUs. A constant, since it decides the order of the sums. */
  private static final int BLOCKS = 2112;

  /** The sums of more rows would leave a sparse scatter less than full precision. */
  private static final int MAX_SCATTER_ROWS = 1 << 22;

  /** How much of a scan is on the heap at once, at three reals for each row. */
  private static final int MAX_SHOWN_REALS = 3 << 18;

  private final Tiles tiles;
  private final int features;
  private final Workbench bench;

  /** How many reals one scratch buffer over a window should hold. */
  private final long workspace;

  private @Nullable List<Span> lastingSpans;

  public GpuArithmetic(Tiles tiles, Device device, long workspaceBytes) {
    this.tiles = tiles;
    this.features = tiles.features();
    this.bench = new Workbench(device);
    this.workspace = workspaceBytes / Double.BYTES;
  }

  @Override
  public double[] moments(double[] shift) {
    DeviceView shifts = bench.upload("model", shift);
    return sum(
        MOMENTS * features,
        (span, totals) -> {
          if (span.sparse()) {
            span.forEachWindow(
                MAX_SCATTER_ROWS, window -> scatter("true", window, MOMENTS, shifts, totals));
          } else {
            span.forEachWindow(Long.MAX_VALUE, window -> addDenseMoments(window, shifts, totals));
          }
        });
  }

  @Override
  public double[] gram(double[] shift, double @Nullable [] factor) {
    int width = shift.length;
    TaskBlas blas = bench.blas();
    DeviceView shifts = bench.upload("model", shift);
    DeviceView triangle = factor == null ? null : bench.upload("factor", factor);
    return sum(
        width * width,
        (span, totals) ->
            span.forEachWindow(
                workspace / width,
                window -> {
                  DeviceView rows = bench.scratch("rows", (long) window.rows() * width);
                  launch("expand<0>", window, shifts, rows);
                  if (triangle != null) {
                    blas.solve(width, window.rows(), triangle, rows);
                  }
                  blas.addGram(width, window.rows(), rows, totals);
                }));
  }

  @Override
  public double[] accumulate(Scorer scorer) {
    Model model = upload(scorer);
    boolean fuses =
        scorer.outputs() == 1 && features <= MAX_FUSED_FEATURES && scorer.rule().isPointwise();
    return sum(
        scorer.totals(),
        (span, totals) -> {
          if (fuses && !span.sparse()) {
            span.forEachWindow(Long.MAX_VALUE, window -> addFused(window, model, totals));
          } else {
            span.forEachWindow(mostRows(span, model), window -> addInSteps(window, model, totals));
          }
        });
  }

  @Override
  public void scan(Scorer scorer, RowVisitor visitor) {
    Model model = upload(scorer);
    forEachSpan(
        span ->
            span.forEachWindow(
                mostRows(span, model), window -> show(judge(window, model).shown, visitor)));
  }

  @Override
  public double scratchBytes(double sums, double rowWidth) {
    return (double) MAX_SHOWN_REALS * Double.BYTES;
  }

  @Override
  public void close() {
    Cleanup.all(() -> close(Objects.requireNonNullElse(lastingSpans, List.of())), bench::close);
  }

  /** A scorer on the device. */
  private record Model(
      Rule rule, int outputs, DeviceView coefficients, DeviceView offsets, DeviceView centres) {}

  /** A window's rows in one piece, if they are dense, and what the rule made of them. */
  private record Judged(DeviceView rows, DeviceView r, DeviceView losses, DeviceView shown) {}

  private Model upload(Scorer scorer) {
    return new Model(
        scorer.rule(),
        scorer.outputs(),
        bench.upload("model", scorer.coefficients()),
        bench.upload("offsets", scorer.offsets()),
        bench.upload("centres", scorer.centres()));
  }

  private static void show(DeviceView all, RowVisitor visitor) {
    for (long from = 0; from < all.count(); from += MAX_SHOWN_REALS) {
      double[] shown =
          all.view(from, Math.min(MAX_SHOWN_REALS, all.count() - from)).toDoubleArray();
      for (int i = 0; i < shown.length; i += 3) {
        visitor.visit(shown[i], shown[i + 1], shown[i + 2]);
      }
    }
  }

  private long mostRows(Span span, Model model) {
    int widest = Math.max(model.outputs + 4, span.sparse() ? 0 : features);
    return Math.min(MAX_SCATTER_ROWS, workspace / widest);
  }

  private void addDenseMoments(Span.Window window, DeviceView shifts, DeviceView totals) {
    int slices =
        parts(
            window.rows() / 64, Math.min(4L * BLOCKS * 32 / features, workspace / totals.count()));
    DeviceView partial = bench.scratch("partial", slices * totals.count());
    Work unused =
        bench
            .bySlice("denseMoments<0>", features, slices)
            .launch(window.with(features, shifts, partial));
    bench.addColumns(partial, slices, totals);
  }

  /** Reads each row once, for its score and for its share of the sums. */
  private void addFused(Span.Window window, Model model, DeviceView totals) {
    int threads = 1;
    while (threads * FEATURES_PER_THREAD < features || threads < Math.min(32, features / 2)) {
      threads *= 2;
    }
    int items = (features - 1) / threads + 1;
    int blocks = parts(window.rows() / 32, Math.min(BLOCKS, workspace / totals.count()));
    DeviceView partial = bench.scratch("partial", blocks * totals.count());
    Work unused =
        bench
            .kernel("fused<" + model.rule + ", " + threads + ", " + items + ">")
            .block(Math.max(256, threads), 1, 1)
            .grid(blocks, 1, 1)
            .launch(window.with(features, model.coefficients, model.offsets, partial));
    bench.addColumns(partial, blocks, totals);
  }

  private void addInSteps(Span.Window window, Model model, DeviceView totals) {
    Judged judged = judge(window, model);
    long plain = model.coefficients.count();
    if (window.span().sparse()) {
      scatter("false", window, model.outputs, judged.r, totals.view(0, plain));
    } else {
      bench
          .blas()
          .addProduct(model.outputs, features, window.rows(), judged.r, judged.rows, totals);
    }
    bench.addColumns(judged.r, window.rows(), totals.view(plain, model.outputs));
    bench.addColumns(judged.losses, window.rows(), totals.view(plain + model.outputs, 1));
  }

  private Judged judge(Span.Window window, Model model) {
    long count = window.rows();
    boolean sparse = window.span().sparse();
    Judged judged =
        new Judged(
            bench.scratch("rows", sparse ? 0 : count * features),
            bench.scratch("scores", count * model.outputs),
            bench.scratch("losses", count),
            bench.scratch("shown", 3 * count));
    if (sparse) {
      launch("sparseScores<0>", window, model.outputs, model.coefficients, judged.r);
    } else {
      launch("gather<0>", window, judged.rows);
      bench
          .blas()
          .multiply(
              model.outputs, window.rows(), features, model.coefficients, judged.rows, judged.r);
    }
    launch(
        "judge<" + model.rule + ">",
        window,
        model.outputs,
        model.offsets,
        model.centres,
        judged.r,
        judged.losses,
        judged.shown);
    return judged;
  }

  /**
   * Adds a sparse window's terms to their columns' totals. {@code moments} is the kernel's flag.
   */
  private void scatter(
      String moments, Span.Window window, int outputs, DeviceView given, DeviceView totals) {
    // A wide model is taken in bands of columns, so that the bins stay within the workspace.
    int band = (int) Math.min(features, Math.max(1, workspace / outputs));
    for (int first = 0; first < features; first += band) {
      int width = Math.min(band, features - first);
      DeviceView part = totals.view((long) first * outputs, (long) width * outputs);
      DeviceView bins = bench.scratch("bins", 3 * part.count());
      launch("scatter<" + moments + ">", window, outputs, given, first, width, false, bins);
      launch("scatter<" + moments + ">", window, outputs, given, first, width, true, bins);
      Work unused =
          bench.kernel("emptyBins<0>").threads(part.count()).launch(bins, part.count(), part);
    }
  }

  private void launch(String kernel, Span.Window window, Object... arguments) {
    Work unused = bench.byRow(kernel, window.rows()).launch(window.with(features, arguments));
  }

  private double[] sum(int length, BiConsumer<Span, DeviceView> add) {
    try (DeviceBuffer totals = bench.device().allocate(ElementType.FLOAT64, length)) {
      forEachSpan(span -> add.accept(span, totals));
      return totals.toDoubleArray();
    }
  }

  private void forEachSpan(Consumer<Span> action) {
    tiles.forEachBatch(
        batch -> {
          List<Span> spans = lastingSpans != null ? lastingSpans : Span.of(batch, bench.device());
          lastingSpans = tiles.shard().isStreamed() ? null : spans;
          spans.forEach(action);
          close(lastingSpans == null ? spans : List.of());
        });
  }

  private static int parts(long wanted, long most) {
    return (int) Math.max(1, Math.min(wanted, Math.min(most, 65_535)));
  }

  private static void close(List<Span> spans) {
    spans.forEach(span -> span.table().close());
  }
}
