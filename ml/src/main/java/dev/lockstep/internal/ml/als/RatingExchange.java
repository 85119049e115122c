package dev.lockstep.internal.ml.als;

import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.ResidentBlock;
import dev.lockstep.Shard;
import dev.lockstep.internal.ml.factors.IdTable;
import dev.lockstep.internal.ml.ops.Workers;
import java.util.Arrays;
import java.util.List;

/**
 * Sends each rating to the rank that solves its user, and to the one that solves its item. It takes
 * a few blocks at a time, so the heap that it needs does not grow with the ratings.
 */
final class RatingExchange {
  /** What all ranks together read in one round, since one rank may receive it all. */
  static final int BLOCKS = 16;

  /** A rating's row, the other side's row, and its bits. */
  static final int WORDS = 3;

  /** The ratings of a round as they are read, sorted and received. */
  static final double HEAP_BYTES = 3.0 * BLOCKS * RatingLoader.BLOCK_ROWS * WORDS * Integer.BYTES;

  private RatingExchange() {}

  /** Returns this rank's ratings by user and by item. It is collective. */
  static List<OwnRatings> run(
      Communicator comm, Shard shard, List<Side> sides, Workers workers, AlsOps ops) {
    List<OwnRatings> own =
        sides.stream().map(side -> OwnRatings.allocate(shard, side, comm.rank())).toList();
    List<int[]> next = own.stream().map(ratings -> ratings.starts().clone()).toList();
    List<ResidentBlock> blocks = shard.blocks();
    int each = Math.max(1, BLOCKS / comm.size());
    int[] most = {blocks.size()};
    comm.allReduce(most, ReduceOp.MAX);
    for (int from = 0; from < most[0]; from += each) {
      int[][] bySide =
          read(
              blocks.subList(Math.min(from, blocks.size()), Math.min(from + each, blocks.size())),
              sides,
              workers);
      for (int side = 0; side < sides.size(); side++) {
        bySide[side] =
            comm.size() == 1 ? bySide[side] : exchange(comm, bySide[side], sides.get(side));
      }
      workers.forEach(
          sides.size(),
          side -> number(bySide[side], sides.get(side).firstRows()[comm.rank()], next.get(side)));
      for (int side = 0; side < sides.size(); side++) {
        ops.place(bySide[side], own.get(side).entries());
      }
    }
    return own;
  }

  private static int[][] read(List<ResidentBlock> blocks, List<Side> sides, Workers workers) {
    int[] starts = new int[blocks.size() + 1];
    for (int i = 0; i < blocks.size(); i++) {
      starts[i + 1] = starts[i] + WORDS * (int) blocks.get(i).buffer(RatingLoader.USERS).count();
    }
    int[] byUser = new int[starts[blocks.size()]];
    int[] byItem = new int[byUser.length];
    IdTable userPlaces = sides.get(RatingLoader.USERS).places();
    IdTable itemPlaces = sides.get(RatingLoader.ITEMS).places();
    workers.forEach(
        blocks.size(),
        block -> {
          int[] users = blocks.get(block).buffer(RatingLoader.USERS).toIntArray();
          int[] items = blocks.get(block).buffer(RatingLoader.ITEMS).toIntArray();
          int[] bits =
              blocks
                  .get(block)
                  .buffer(RatingLoader.RATINGS)
                  .reinterpret(ElementType.INT32)
                  .toIntArray();
          for (int i = 0, at = starts[block]; i < users.length; i++, at += WORDS) {
            byUser[at] = byItem[at + 1] = userPlaces.get(users[i]) - 1;
            byItem[at] = byUser[at + 1] = itemPlaces.get(items[i]) - 1;
            byUser[at + 2] = byItem[at + 2] = bits[i];
          }
        });
    return new int[][] {byUser, byItem};
  }

  private static int[] exchange(Communicator comm, int[] ratings, Side side) {
    long[] sent = new long[comm.size()];
    for (int at = 0; at < ratings.length; at += WORDS) {
      sent[side.rankOf(ratings[at])] += WORDS;
    }
    int[] next = new int[sent.length];
    Arrays.setAll(next, rank -> rank == 0 ? 0 : next[rank - 1] + (int) sent[rank - 1]);
    int[] sorted = new int[ratings.length];
    for (int at = 0; at < ratings.length; at += WORDS) {
      int rank = side.rankOf(ratings[at]);
      System.arraycopy(ratings, at, sorted, next[rank], WORDS);
      next[rank] += WORDS;
    }
    Device device = comm.device();
    try (DeviceBuffer offered = device.upload(sent);
        DeviceBuffer expected = device.allocate(ElementType.INT64, sent.length);
        DeviceBuffer input = device.upload(sorted)) {
      comm.allToAll(offered, expected).await();
      long[] received = expected.toLongArray();
      try (DeviceBuffer output =
          device.allocate(ElementType.INT32, Arrays.stream(received).sum())) {
        comm.allToAll(input, sent, output, received).await();
        return output.toIntArray();
      }
    }
  }

  /** Replaces each rating's row by the number of that row's next entry. */
  private static void number(int[] ratings, int firstRow, int[] next) {
    for (int at = 0; at < ratings.length; at += WORDS) {
      ratings[at] = next[ratings[at] - firstRow]++;
    }
  }
}
