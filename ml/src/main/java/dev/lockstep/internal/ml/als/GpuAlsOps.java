package dev.lockstep.internal.ml.als;

import dev.lockstep.BlockSink;
import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Kernel;
import dev.lockstep.Work;
import dev.lockstep.internal.ml.factors.DevicePairScores;
import dev.lockstep.internal.ml.factors.DeviceTopScores;
import dev.lockstep.internal.ml.ops.gpu.GpuResources;
import dev.lockstep.internal.ml.ops.gpu.KernelSources;
import dev.lockstep.internal.ml.ratings.OwnRatings;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;

/**
 * The steps on a GPU, with the kernels of {@code als.cu}. A row's ratings are cut into chunks, each
 * of which is summed into a cell of its own, so a long row does not hold up the others.
 */
final class GpuAlsOps implements AlsOps {
  private static final String SOURCE = KernelSources.read(GpuAlsOps.class, "als.cu");
  private static final String SUM = "sumRatings<0>";
  private static final String SOLVE = "solveRows<0>";

  private static final int CHUNK_RATINGS = 512;
  private static final int MAX_CHUNKS_OF_ROW = 256;

  /** The shared memory that every GPU allows a thread block. */
  private static final int SHARED_BYTES = 48 << 10;

  /** The vectors that the solver for nonnegative factors keeps after a cell's equations. */
  private static final int VECTORS = 5;

  private final Device device;
  private final AlsSettings settings;
  private final GpuResources gpu;
  private final long cellReals;
  private final long mostCells;
  private final IdentityHashMap<OwnRatings, Chunks> known = new IdentityHashMap<>();

  /**
   * One side's chunks.
   *
   * @param firsts the number of each row's first, and then that of all
   * @param table on the device: the rows' starts, those firsts, and each chunk's row
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Chunks(int[] firsts, DeviceBuffer table) {}

  GpuAlsOps(Device device, AlsSettings settings, long workspaceBytes) {
    long rank = settings.rank();
    this.device = device;
    this.settings = settings;
    this.gpu = new GpuResources(device);
    this.cellReals = (rank + 1) * (rank + 2) / 2 + (settings.nonnegative() ? VECTORS * rank : 0);
    this.mostCells = Math.max(1, workspaceBytes / Double.BYTES / cellReals);
  }

  static void precompile(BlockSink sink) {
    Stream.of(SUM, SOLVE).forEach(name -> sink.precompile(SOURCE, name));
    // Most fits are followed by predictions or recommendations.
    sink.precompile(DevicePairScores.SOURCE, DevicePairScores.KERNEL);
    sink.precompile(DeviceTopScores.SOURCE, DeviceTopScores.KERNEL);
    sink.preloadBlas();
  }

  @Override
  public boolean solve(OwnRatings ratings, DeviceView others, DeviceView gram, DeviceView solved) {
    Chunks chunks = known.computeIfAbsent(ratings, this::cut);
    int[] firsts = chunks.firsts;
    long side = settings.stride() / 4;
    long sharedBytes = cellReals * Double.BYTES <= SHARED_BYTES ? cellReals * Double.BYTES : 0;
    DeviceView cells =
        gpu.scratch("cells", Math.min(mostCells, firsts[ratings.rows()]) * cellReals);
    Kernel sum = device.compile(SOURCE, SUM);
    Kernel solve =
        device
            .compile(SOURCE, SOLVE)
            .block(device.warpSize(), 1, 1)
            .sharedMemory((int) sharedBytes);
    try (DeviceBuffer singular = device.allocate(ElementType.INT32, 1)) {
      for (int from = 0, to = 0; from < ratings.rows(); from = to) {
        do {
          to++;
        } while (to < ratings.rows() && firsts[to + 1] - firsts[from] <= mostCells);
        Object[] batch = {
          chunks.table, ratings.rows(), from, to, settings.rank(), cellReals, cells
        };
        Work unusedSums =
            sum.threads((firsts[to] - firsts[from]) * (side * (side + 1) / 2))
                .launch(
                    ArrayUtils.addAll(
                        batch, ratings.entries(), others, settings.implicit(), settings.alpha()));
        Work unused =
            solve
                .grid(to - from, 1, 1)
                .launch(
                    ArrayUtils.addAll(
                        batch,
                        gram,
                        settings.regParam(),
                        settings.nonnegative(),
                        sharedBytes > 0,
                        solved,
                        singular));
      }
      return singular.toIntArray()[0] == 0;
    }
  }

  @Override
  public void close() {
    try (gpu) {
      known.values().forEach(chunks -> chunks.table.close());
    }
  }

  private Chunks cut(OwnRatings ratings) {
    int[] starts = ratings.starts();
    int[] firsts = new int[starts.length];
    for (int row = 0; row < ratings.rows(); row++) {
      int wanted = (starts[row + 1] - starts[row] - 1) / CHUNK_RATINGS + 1;
      firsts[row + 1] =
          firsts[row] + (int) Math.min(wanted, Math.min(MAX_CHUNKS_OF_ROW, mostCells));
    }
    int[] table =
        Arrays.copyOf(
            ArrayUtils.addAll(starts, firsts),
            Math.addExact(2 * starts.length, firsts[ratings.rows()]));
    for (int row = 0; row < ratings.rows(); row++) {
      Arrays.fill(table, 2 * starts.length + firsts[row], 2 * starts.length + firsts[row + 1], row);
    }
    return new Chunks(firsts, device.upload(table));
  }
}
