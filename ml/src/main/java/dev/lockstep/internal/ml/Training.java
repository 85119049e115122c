package dev.lockstep.internal.ml;

import dev.lockstep.Communicator;
import dev.lockstep.Shard;
import dev.lockstep.barrier.ShardFunction;
import dev.lockstep.internal.arithmetic.Arithmetic;
import dev.lockstep.internal.arithmetic.CpuArithmetic;
import dev.lockstep.internal.arithmetic.GpuArithmetic;
import dev.lockstep.internal.arithmetic.Tiles;
import dev.lockstep.internal.learn.Algorithm;
import dev.lockstep.internal.learn.Footprint;
import dev.lockstep.internal.learn.Heap;
import dev.lockstep.internal.learn.Progress;
import dev.lockstep.internal.learn.Table;
import dev.lockstep.internal.learn.Tally;
import dev.lockstep.internal.metrics.FitProgress;
import dev.lockstep.internal.resident.TaskShard;
import dev.lockstep.internal.spark.resident.ResidentDataTracker;
import dev.lockstep.internal.spark.serde.JavaSerde;
import dev.lockstep.internal.spark.task.TaskRank;
import dev.lockstep.internal.util.Cleanup;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.spark.TaskContext;
import org.apache.spark.ml.param.Params;
import org.apache.spark.sql.Dataset;

/** One fit's loaded rows, on the driver. */
public final class Training implements AutoCloseable {
  private final Load load;
  private final Tally tally;
  private final String estimator;
  private final MemoryCheck memory;
  private final List<Heap.Reservation> reservations = new ArrayList<>();
  private boolean released;

  /** A rank's body. Only rank 0's result travels. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Ranks<R extends Serializable>(
      Algorithm<R> algorithm,
      Tally tally,
      long[] partitionRows,
      MemoryCheck memory,
      String estimator)
      implements ShardFunction<List<Shard>, byte[]> {
    @Override
    public byte[] call(Communicator comm, List<Shard> shards) {
      TaskShard shard = (TaskShard) shards.get(0);
      Tiles tiles = new Tiles(shard, tally.features(), tally.sizes());
      try (Arithmetic local =
          comm.device().backend().equals("cpu")
              ? new CpuArithmetic(
                  tiles, TaskRank.current().cores(), TaskContext.get()::killTaskIfInterrupted)
              : new GpuArithmetic(tiles, comm.device(), shard.workspaceBytes())) {
        TaskRank rank = TaskRank.current();
        Progress progress =
            (iteration, maxIter, loss) -> {
              if (comm.rank() == 0) {
                rank.progressed(new FitProgress(estimator, iteration, maxIter, loss));
              }
            };
        Table table =
            new Table(comm, tiles, local, tally, partitionRows, shard.workspaceBytes(), progress);
        Footprint footprint = algorithm.footprint(tally);
        Heap.Reservation heap =
            memory.onRank(
                footprint, comm.rank(), local.scratchBytes(footprint.sums(), footprint.rowWidth()));
        try (heap) {
          Optional<R> result = algorithm.fit(table);
          return comm.rank() == 0 ? JavaSerde.of(result.orElseThrow()) : new byte[0];
        }
      }
    }
  }

  private Training(Load load, Columns columns, String estimator, boolean local) {
    this.memory = new MemoryCheck(UUID.randomUUID().toString(), local);
    this.estimator = estimator;
    this.load = load;
    List<Tally> partitions = load.data().summaries();
    this.tally = Tally.of(partitions);
    for (Tally partition : partitions) {
      if (partition.rows() > 0 && partition.features() != tally.features()) {
        throw new IllegalArgumentException(
            RowReader.differentLengths(columns, partition.features(), tally.features())
                .getMessage());
      }
    }
    if (tally.rows() == 0) {
      throw new IllegalArgumentException(
          "The dataset is empty: column '%s' has 0 rows. A fit needs at least one."
              .formatted(columns.features()));
    }
  }

  /** Loads the rows, or finds them from an earlier fit of the same grid. */
  public static Training on(
      Dataset<?> dataset, Columns columns, Params estimator, double tileMegabytes) {
    Load load = Grid.open(new Source(dataset, columns, estimator, tileMegabytes));
    try {
      return new Training(
          load, columns, estimator.uid(), dataset.sparkSession().sparkContext().isLocal());
    } catch (RuntimeException | Error e) {
      Cleanup.after(e, load::close);
      throw e;
    }
  }

  public Tally tally() {
    return tally;
  }

  /** Refuses rows that have no weight at all. */
  public void checkWeighted(Columns columns) {
    if (tally.weight() == 0) {
      throw new IllegalArgumentException(
          "Column '%s' has the weight 0.0 in all %d rows. At least one must be positive."
              .formatted(columns.weight(), tally.rows()));
    }
  }

  /** Refuses a fit that lacks memory. The driver's share of it stays reserved until this closes. */
  public <R extends Serializable> R run(Algorithm<R> algorithm) {
    reservations.add(memory.onDriver(algorithm.footprint(tally)));
    ResidentDataTracker<?, Tally> data = load.data();
    List<byte[]> results =
        load.withRoom(
            () ->
                data.run(
                    estimator + ": fit", List.of(), partitions -> ranks(algorithm, partitions)));
    return JavaSerde.read(results.get(0));
  }

  /** Lets go of the rows early, so that the devices are free while the driver works. */
  public void releaseRows() {
    if (!released) {
      released = true;
      load.close();
    }
  }

  @Override
  public void close() {
    reservations.forEach(Heap.Reservation::close);
    releaseRows();
  }

  /** The partitions' own tallies stay here, or each executor's heap would grow with them. */
  private <R extends Serializable> Ranks<R> ranks(Algorithm<R> algorithm, List<Tally> partitions) {
    long[] rows = partitions.stream().mapToLong(Tally::weightedRows).toArray();
    return new Ranks<>(algorithm, Tally.of(partitions), rows, memory, estimator);
  }
}
