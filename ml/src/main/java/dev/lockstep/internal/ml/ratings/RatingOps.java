package dev.lockstep.internal.ml.ratings;

import dev.lockstep.Device;
import dev.lockstep.DeviceView;
import dev.lockstep.internal.ml.factors.IdTable;
import dev.lockstep.internal.ml.ops.Workers;
import java.util.List;

/**
 * The steps that sort one rank's ratings, on the CPU or on a GPU. Each rating has {@link
 * RatingLoader#WORDS} words, and every step keeps their order. None is collective. Not thread safe.
 */
public interface RatingOps extends AutoCloseable {
  /** The most that one takes, apart from its ids: the tables in which a GPU counts. */
  double HEAP_BYTES = 2.0 * GpuRatingOps.MAX_SLOTS * Long.BYTES;

  static RatingOps on(Device device, long workspaceBytes, Workers workers) {
    return device.backend().equals("cpu")
        ? new CpuRatingOps(workers)
        : new GpuRatingOps(device, workspaceBytes);
  }

  /** Adds the ids to the tables of their sides, and runs {@code grown} whenever those have more. */
  void count(List<DeviceView> blocks, List<IdTable> tables, Runnable grown);

  /** Replaces one side's ids by their rows. */
  void findRows(DeviceView ratings, Side side);

  /** Copies the ratings in the order of the ranks that have their rows, and counts each rank's. */
  int[] sortByRank(DeviceView ratings, Side side, DeviceView sorted);

  /**
   * Appends each rating to the entries of its row.
   *
   * @param next for each row from {@code firstRow} on, the number of its next entry
   */
  void place(DeviceView ratings, Side side, int firstRow, DeviceView next, DeviceView entries);

  @Override
  default void close() {}
}
