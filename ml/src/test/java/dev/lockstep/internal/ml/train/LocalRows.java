package dev.lockstep.internal.ml.train;

import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.ResidentBlock;
import dev.lockstep.Shard;
import dev.lockstep.internal.ml.data.RankTiles;
import dev.lockstep.internal.ml.data.RowStats;
import dev.lockstep.internal.ml.data.TileWriter;
import dev.lockstep.internal.ml.ops.RowOps;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.ops.Workers;
import dev.lockstep.internal.ml.ops.cpu.CpuRowOps;
import dev.lockstep.testing.LocalRanks;
import dev.lockstep.testing.Ranks;
import java.io.Serializable;
import java.lang.reflect.Proxy;
import java.nio.Buffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import java.util.stream.Stream;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;

/** Partitions of rows, which an algorithm can be fitted to with threads as ranks and no Spark. */
public final class LocalRows {
  private static final long TILE_BYTES = 2048;
  private static final long WORKSPACE_BYTES = 1024;

  private final List<List<Row>> partitions;
  private Placement placement = (partition, block, ranks) -> partition % ranks;
  private boolean streamed;
  private DoubleConsumer heap = bytes -> {};
  private DoubleConsumer result = bytes -> {};
  private BiConsumer<Integer, Scorer> beforePass = (rank, scorer) -> {};

  public record Row(double label, double weight, Vector features) {}

  /** Gives the rank of each of a partition's blocks. */
  public interface Placement {
    int rankOf(int partition, int block, int ranks);
  }

  private record Block(int partition, List<DeviceBuffer> buffers) implements ResidentBlock {
    @Override
    public int size() {
      return buffers.size();
    }

    @Override
    public DeviceView buffer(int index) {
      return buffers.get(index);
    }
  }

  private record Blocks(
      List<ResidentBlock> blocks, boolean isStreamed, Device device, List<DeviceBuffer> allocated)
      implements Shard {
    @Override
    public DeviceView allocate(ElementType type, long count) {
      allocated.add(device.allocate(type, count));
      return allocated.get(allocated.size() - 1);
    }

    @Override
    public long workspaceBytes() {
      return WORKSPACE_BYTES;
    }

    @Override
    public long bytes() {
      return blocks.size() * TILE_BYTES;
    }

    @Override
    public void forEachBatch(Consumer<List<ResidentBlock>> action) {
      int step = isStreamed ? 2 : blocks.size();
      for (int from = 0; from < blocks.size(); from += step) {
        action.accept(blocks.subList(from, Math.min(blocks.size(), from + step)));
      }
    }
  }

  public LocalRows(List<List<Row>> partitions) {
    this.partitions = partitions;
  }

  /** Returns rows with the labels 0 and 1. A sparse one has about a quarter of its entries. */
  public static List<Row> random(long seed, int count, int features, boolean sparse) {
    Random random = new Random(seed);
    List<Row> rows = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      double[] x = new double[features];
      Arrays.setAll(x, j -> sparse && random.nextInt(4) > 0 ? 0 : random.nextGaussian() + j % 3);
      double label = x[0] + random.nextGaussian() > 0 ? 1 : 0;
      Vector dense = Vectors.dense(x);
      rows.add(new Row(label, 0.5 + random.nextDouble(), sparse ? dense.toSparse() : dense));
    }
    return rows;
  }

  public LocalRows placed(Placement byBlock) {
    placement = byBlock;
    return this;
  }

  public LocalRows streamed(boolean inSeveralBatches) {
    streamed = inSeveralBatches;
    return this;
  }

  /** Tells a listener, on each rank's thread, how large the result has grown. */
  public LocalRows checkingResult(DoubleConsumer listener) {
    result = listener;
    return this;
  }

  /** Tells a listener, on each rank's thread, of the heap that it takes beyond its footprint. */
  public LocalRows onMoreHeap(DoubleConsumer listener) {
    heap = listener;
    return this;
  }

  /** Tells a listener, on each rank's thread, of the scorer of each of its passes. */
  public LocalRows beforeEachPass(BiConsumer<Integer, Scorer> listener) {
    beforePass = listener;
    return this;
  }

  public <R extends Serializable> R fit(Algorithm<R> algorithm, int ranks) {
    return fit(algorithm, ranks, Map.of());
  }

  public <R extends Serializable> R fit(
      Algorithm<R> algorithm, int ranks, Map<String, String> options) {
    try (LocalRanks threads = LocalRanks.onCpu(ranks)) {
      return threads.run(options, onRank(algorithm)).get(0).orElseThrow();
    }
  }

  @SuppressWarnings("serial") // Threads never serialise it.
  public <R extends Serializable> Ranks.Body<Optional<R>> onRank(Algorithm<R> algorithm) {
    return comm -> fit(algorithm, comm);
  }

  private <R extends Serializable> Optional<R> fit(Algorithm<R> algorithm, Communicator comm) {
    List<Block> own = new ArrayList<>();
    List<RowStats> partitionStats = new ArrayList<>();
    for (int partition = 0; partition < partitions.size(); partition++) {
      partitionStats.add(load(partition, comm, own));
    }
    RowStats stats = RowStats.of(partitionStats);
    long[] rows = partitionStats.stream().mapToLong(RowStats::storedRows).toArray();
    List<DeviceBuffer> allocated = new ArrayList<>();
    RankTiles tiles =
        new RankTiles(
            new Blocks(List.copyOf(own), streamed, comm.device(), allocated),
            stats.features(),
            stats.sizes());
    try (Workers workers = new Workers(1, () -> {});
        RowOps local = observed(new CpuRowOps(tiles, workers), comm.rank())) {
      return algorithm.fit(
          new FitContext(
              comm,
              tiles,
              local,
              workers,
              stats,
              rows,
              WORKSPACE_BYTES,
              (step, most, loss) -> {},
              new RankMemory() {
                @Override
                public void reserveHeap(double bytes) {
                  heap.accept(bytes);
                }

                @Override
                public void checkResult(double bytes) {
                  result.accept(bytes);
                }
              }));
    } finally {
      own.forEach(block -> block.buffers.forEach(DeviceBuffer::close));
      allocated.forEach(DeviceBuffer::close);
    }
  }

  private RowStats load(int partition, Communicator comm, List<Block> own) {
    int d = partitions.stream().flatMap(List::stream).findFirst().orElseThrow().features.size();
    int[] blocks = {0};
    TileWriter writer =
        new TileWriter(
            buffers -> {
              if (placement.rankOf(partition, blocks[0]++, comm.size()) == comm.rank()) {
                own.add(
                    new Block(
                        partition,
                        Stream.of(buffers).map(buffer -> upload(buffer, comm.device())).toList()));
              }
            },
            d,
            TILE_BYTES,
            true,
            true);
    RowStats stats = new RowStats();
    double[] byClass = new double[2];
    for (Row row : partitions.get(partition)) {
      if (row.features instanceof SparseVector sparse) {
        int at = writer.reserveSparse(sparse.numActives());
        System.arraycopy(sparse.values(), 0, writer.values(), at, sparse.numActives());
        System.arraycopy(sparse.indices(), 0, writer.columns(), at, sparse.numActives());
      } else {
        int at = writer.reserveDense();
        System.arraycopy(row.features.toArray(), 0, writer.values(), at, d);
      }
      if (row.weight > 0) {
        writer.endRow(row.label, row.weight);
      }
      stats.addRow(d, false, row.label, row.weight);
      // A regression has other labels, and no use for classes.
      if (row.label == 0 || row.label == 1) {
        byClass[(int) row.label] += row.weight;
      }
    }
    writer.flush();
    stats.setStored(writer.rows(), writer.sizes());
    stats.setClassWeights(byClass);
    return stats;
  }

  private RowOps observed(RowOps real, int rank) {
    return (RowOps)
        Proxy.newProxyInstance(
            RowOps.class.getClassLoader(),
            new Class<?>[] {RowOps.class},
            (proxy, method, arguments) -> {
              if (arguments != null && arguments[0] instanceof Scorer scorer) {
                beforePass.accept(rank, scorer);
              }
              return method.invoke(real, arguments);
            });
  }

  private static DeviceBuffer upload(Buffer buffer, Device device) {
    if (buffer instanceof FloatBuffer floats) {
      float[] values = new float[floats.remaining()];
      floats.get(values);
      return device.upload(values);
    }
    if (buffer instanceof DoubleBuffer reals) {
      return device.upload(Arrays.copyOf(reals.array(), buffer.limit()));
    }
    return buffer instanceof IntBuffer ints
        ? device.upload(Arrays.copyOf(ints.array(), buffer.limit()))
        : device.upload(((LongBuffer) buffer).array());
  }
}
