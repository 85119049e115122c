package dev.lockstep.internal.ml.tree.gpu;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Kernel;
import dev.lockstep.Work;
import dev.lockstep.internal.ml.data.RankTiles;
import dev.lockstep.internal.ml.data.Tile;
import dev.lockstep.internal.ml.ops.gpu.GpuResources;
import dev.lockstep.internal.ml.tree.ops.BinnedRows;
import dev.lockstep.internal.ml.tree.ops.Binning;
import dev.lockstep.internal.ml.tree.ops.BoostingLoss;
import dev.lockstep.internal.ml.tree.ops.Choice;
import dev.lockstep.internal.ml.tree.ops.Lanes;
import dev.lockstep.internal.ml.tree.ops.NodeBatch;
import dev.lockstep.internal.ml.tree.ops.Scales;
import dev.lockstep.internal.ml.tree.ops.TreeOps;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/** The steps on a GPU, with the kernels of {@code trees.cu}. */
public final class GpuTreeOps implements TreeOps {
  private static final int COUNTING_THREADS = 512;

  /** The shared memory that every GPU allows a thread block. */
  private static final int SHARED_BYTES = 48 << 10;

  private static final int MAX_GRID_ROWS = 65_535;

  /** A kernel that reduces all rows has at most this many threads. */
  private static final int REDUCING_THREADS = 1 << 18;

  /** While a search has fewer lanes than this, a slot's positions are shared among threads. */
  private static final int SEARCHED_LANES = 1 << 16;

  // The words of a struct Result, after which come the left lanes and the mask.
  private static final int GAIN = 0;
  private static final int SLOT = 1;
  private static final int POSITION = 2;
  private static final int LEFT_SIZE = 3;
  private static final int MOMENTS = 5;
  private static final int RESULT_WORDS = MOMENTS + Scales.MOMENTS;

  private final Device device;
  private final BinnedRows rows;
  private final TreeKernels kernels;
  private final GpuResources gpu;
  private @Nullable Uploaded counted;

  private record Uploaded(BatchTable table, DeviceView words) {}

  public GpuTreeOps(Device device, BinnedRows rows) {
    this.device = device;
    this.rows = rows;
    this.kernels = new TreeKernels(device, rows.binBytes());
    this.gpu = new GpuResources(device);
  }

  @Override
  public int bin(RankTiles tiles, Binning binning) {
    int features = binning.columns().length;
    IntBuffer described = IntBuffer.allocate(4 * features);
    for (int feature = 0, first = 0; feature < features; feature++) {
      int count = binning.thresholds()[feature].length;
      described
          .put(binning.columns()[feature])
          .put(binning.arities()[feature])
          .put(first)
          .put(count);
      first += count;
    }
    try (DeviceBuffer table = device.upload(described.array());
        DeviceBuffer thresholds =
            device.upload(
                Stream.of(binning.thresholds()).flatMapToDouble(Arrays::stream).toArray());
        DeviceBuffer zeroBins = device.upload(binning.zeroBins());
        DeviceBuffer wrong = device.upload(new int[] {Integer.MAX_VALUE})) {
      int[] first = {0};
      tiles.forEachBatch(
          batch -> {
            for (Tile tile : batch) {
              overRows(
                  kernels.named("binRows").threads((long) device.warpSize() * tile.rows()),
                  first[0],
                  tile.rows(),
                  features,
                  tile.floats(),
                  tile.values(),
                  tile.labels(),
                  tile.weights(),
                  tile.columns(),
                  tile.starts(),
                  table,
                  thresholds,
                  zeroBins,
                  wrong);
              first[0] += tile.rows();
            }
          });
      return wrong.toIntArray()[0];
    }
  }

  @Override
  public double largest(DeviceView values, double centre) {
    try (DeviceBuffer largest = device.allocate(ElementType.FLOAT64, 1)) {
      overRows(kernels.named("largestValue").threads(REDUCING_THREADS), values, centre, largest);
      return largest.toDoubleArray()[0];
    }
  }

  @Override
  public void list(DeviceView counts, long[] starts, DeviceView entries) {
    overRows(
        kernels.named("listRows").threads(rows.count()),
        counts,
        counts.count() > 0,
        starts.length,
        upload("starts", starts),
        entries);
  }

  @Override
  public void count(NodeBatch batch, DeviceView histograms) {
    BatchTable table = BatchTable.of(batch);
    DeviceView words = upload("batch", table.words());
    counted = new Uploaded(table, words);
    Lanes lanes = batch.rules().lanes();
    long slotBytes = (long) Integer.BYTES * table.mostBins() * (lanes.count() + lanes.wide());
    boolean shared = slotBytes <= SHARED_BYTES;
    long fitting =
        shared ? Math.min(COUNTING_THREADS, SHARED_BYTES / slotBytes) : device.warpSize();
    int passes = (int) ((table.slots() - 1) / fitting + 1);
    int slotsPerPass = (table.slots() - 1) / passes + 1;
    if (table.countedChunks() > 0) {
      overRows(
          kernels
              .named("countRows")
              .block(COUNTING_THREADS, 1, 1)
              .grid(table.countedChunks(), Math.min(passes, MAX_GRID_ROWS), 1)
              .sharedMemory(shared ? (int) slotBytes * slotsPerPass : 0),
          words,
          batch.entries(),
          slotsPerPass,
          shared,
          histograms);
    }
  }

  @Override
  public List<Choice> split(NodeBatch batch, DeviceView histograms, DeviceView parents) {
    BatchTable table = requireNonNull(counted).table;
    DeviceView words = counted.words;
    int nodes = batch.nodes().size();
    int lanes = batch.rules().lanes().count();
    long searches = (long) nodes * table.slots();
    if (batch.built() < nodes) {
      int bins = batch.nodes().get(nodes - 1).bins();
      Work unused =
          kernels
              .named("subtractBins")
              .threads((nodes - batch.built()) * (long) bins * lanes)
              .launch(words, (long) bins * lanes, parents, histograms);
    }
    // Only categories are sorted.
    long sorted = batch.maskWords() == 0 ? 0 : batch.bins(nodes);
    DeviceView order = gpu.scratch("order", ElementType.INT32, sorted);
    // A part holds the lanes of two sides. With four bins each, the parts take at most half the
    // memory of the histograms, whose size follows maxDeviceMemory.
    long mostParts = Math.min(device.warpSize(), batch.bins(nodes) / (4 * searches));
    int parts = (int) Math.max(1, Math.min(mostParts, SEARCHED_LANES / (searches * lanes)));
    DeviceView found = gpu.scratch("found", ElementType.INT64, 2 * searches * parts);
    Work unusedSearch =
        kernels
            .named("searchSlots")
            .block(device.warpSize(), 1, 1)
            .threads(searches * parts)
            .launch(
                words,
                parts,
                histograms,
                gpu.scratch("centroids", sorted),
                order,
                gpu.scratch("lanes", ElementType.INT64, 2 * searches * parts * lanes),
                found);
    int width = RESULT_WORDS + lanes + batch.maskWords();
    try (DeviceBuffer results = device.allocate(ElementType.INT64, (long) nodes * width)) {
      Work unused =
          kernels
              .named("chooseSplits")
              .threads((long) device.warpSize() * nodes)
              .launch(words, parts, histograms, order, found, results);
      if (table.movedChunks() > 0) {
        overRows(
            kernels.named("moveRows").grid(table.movedChunks(), 1, 1),
            words,
            batch.entries(),
            results);
      }
      long[] all = results.toLongArray();
      List<Choice> choices = new ArrayList<>();
      for (int at = 0; at < all.length; at += width) {
        choices.add(
            new Choice(
                Double.longBitsToDouble(all[at + GAIN]),
                (int) all[at + SLOT],
                (int) all[at + POSITION],
                Arrays.copyOfRange(all, at + RESULT_WORDS, at + RESULT_WORDS + lanes),
                Arrays.copyOfRange(all, at + RESULT_WORDS + lanes, at + width),
                all[at + LEFT_SIZE],
                Arrays.copyOfRange(all, at + MOMENTS, at + RESULT_WORDS)));
      }
      return choices;
    }
  }

  @Override
  public void addTree(long[] tree, BoostingLoss loss) {
    overRows(
        kernels.named("addTree").threads(rows.count()),
        upload("tree", tree),
        tree.length > 0,
        BatchTable.code(loss));
  }

  @Override
  public long[] losses(BoostingLoss loss, double scale) {
    try (DeviceBuffer sums = device.allocate(ElementType.INT64, 3)) {
      overRows(
          kernels.named("sumLosses").threads(REDUCING_THREADS), BatchTable.code(loss), scale, sums);
      return sums.toLongArray();
    }
  }

  @Override
  public void close() {
    gpu.close();
  }

  private DeviceView upload(String name, long[] words) {
    DeviceView view = gpu.scratch(name, ElementType.INT64, words.length);
    view.copyFrom(words);
    return view;
  }

  /** Launches a kernel whose first parameters are {@code BINNED_ROWS}. */
  private void overRows(Kernel kernel, Object... rest) {
    Object[] first = {
      rows.count(),
      rows.width(),
      rows.weights().count() > 0,
      rows.bins(),
      rows.labels(),
      rows.weights(),
      rows.targets(),
      rows.margins()
    };
    Work unused = kernel.launch(ArrayUtils.addAll(first, rest));
  }
}
