package dev.lockstep.internal.ml.ratings;

import dev.lockstep.Communicator;
import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.Shard;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;

/**
 * Sends each rating to the rank that solves its user, and to the one that solves its item. It works
 * in rounds, so the memory that it needs does not grow with the ratings.
 */
public final class RatingExchange {
  /** What a rating takes in a round: as it is read, sorted and received, and its place. */
  private static final int BYTES_IN_ROUND = 3 * RatingLoader.WORDS * Integer.BYTES + Long.BYTES;

  private final Communicator comm;
  private final Device device;
  private final RatingOps ops;

  public RatingExchange(Communicator comm, RatingOps ops) {
    this.comm = comm;
    this.device = comm.device();
    this.ops = ops;
  }

  /** Returns this rank's ratings by user and by item. It is collective. */
  public List<OwnRatings> run(Shard shard, List<Side> sides) {
    // One rank may receive all that the others read.
    int most = (int) Math.max(1, shard.workspaceBytes() / BYTES_IN_ROUND / comm.size());
    List<List<DeviceView>> rounds =
        rounds(RatingLoader.pieces(RatingLoader.blocks(shard), most), most);
    int[] longest = {rounds.size()};
    comm.allReduce(longest, ReduceOp.MAX);
    rounds.addAll(Collections.nCopies(longest[0] - rounds.size(), List.of()));
    return sides.stream().map(side -> gather(shard, rounds, sides, side)).toList();
  }

  private OwnRatings gather(
      Shard shard, List<List<DeviceView>> rounds, List<Side> sides, Side side) {
    OwnRatings own = OwnRatings.allocate(shard, side, comm.rank());
    int firstRow = side.firstRows()[comm.rank()];
    try (DeviceBuffer next = device.upload(own.starts())) {
      for (List<DeviceView> round : rounds) {
        try (DeviceBuffer ratings = joined(round)) {
          sides.forEach(each -> ops.findRows(ratings, each));
          exchange(
              ratings, side, received -> ops.place(received, side, firstRow, next, own.entries()));
        }
      }
    }
    return own;
  }

  private static List<List<DeviceView>> rounds(List<DeviceView> pieces, int most) {
    List<List<DeviceView>> rounds = new ArrayList<>();
    int room = 0;
    for (DeviceView piece : pieces) {
      if (RatingLoader.count(piece) > room) {
        rounds.add(new ArrayList<>());
        room = most;
      }
      rounds.get(rounds.size() - 1).add(piece);
      room -= RatingLoader.count(piece);
    }
    return rounds;
  }

  private DeviceBuffer joined(List<DeviceView> pieces) {
    DeviceBuffer all =
        device.allocate(ElementType.INT32, pieces.stream().mapToLong(DeviceView::count).sum());
    long at = 0;
    for (DeviceView piece : pieces) {
      all.view(at, piece.count()).copyFrom(piece);
      at += piece.count();
    }
    return all;
  }

  private void exchange(DeviceView ratings, Side side, Consumer<DeviceView> receiver) {
    if (comm.size() == 1) {
      receiver.accept(ratings);
      return;
    }
    try (DeviceBuffer sorted = device.allocate(ElementType.INT32, ratings.count());
        DeviceBuffer offered = device.allocate(ElementType.INT64, comm.size());
        DeviceBuffer expected = device.allocate(ElementType.INT64, comm.size())) {
      long[] sent =
          Arrays.stream(ops.sortByRank(ratings, side, sorted))
              .mapToLong(count -> (long) RatingLoader.WORDS * count)
              .toArray();
      offered.copyFrom(sent);
      comm.allToAll(offered, expected).await();
      long[] counts = expected.toLongArray();
      try (DeviceBuffer received =
          device.allocate(ElementType.INT32, Arrays.stream(counts).sum())) {
        comm.allToAll(sorted, sent, received, counts).await();
        receiver.accept(received);
      }
    }
  }
}
