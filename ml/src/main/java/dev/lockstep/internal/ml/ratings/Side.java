package dev.lockstep.internal.ml.ratings;

import dev.lockstep.Communicator;
import dev.lockstep.ReduceOp;
import dev.lockstep.Shard;
import dev.lockstep.internal.ml.factors.IdTable;
import dev.lockstep.internal.ml.train.HeapBudget;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The users or the items, as every rank knows them. Each is a row, in the order of the ids, and
 * each rank solves a range of rows.
 *
 * @param word of a rating that has its ids: {@link RatingLoader#USERS} or {@link
 *     RatingLoader#ITEMS}
 * @param counts of each row's ratings
 * @param firstRows by rank, and then the number of rows
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Side(int word, int[] ids, int[] counts, int[] firstRows) {
  /** The most that an id takes in the tables and arrays that are made for it. */
  private static final int BYTES_PER_ID = 120;

  /** Returns the users and the items. It is collective. */
  public static List<Side> count(
      Communicator comm, Shard shard, RatingOps ops, int rank, HeapBudget.Reservation heap) {
    List<IdTable> tables = List.of(new IdTable(), new IdTable());
    int[] reserved = {0};
    Runnable reserve =
        () -> {
          int ids = tables.get(0).size() + tables.get(1).size();
          heap.grow((double) BYTES_PER_ID * (ids - reserved[0]));
          reserved[0] = ids;
        };
    ops.count(RatingLoader.blocks(shard), tables, reserve);
    for (IdTable table : tables) {
      addPeers(comm, table, reserve);
    }
    return IntStream.range(0, tables.size())
        .mapToObj(word -> of(word, tables.get(word).entries(), rank, comm.size()))
        .toList();
  }

  /** The ranks take turns, so that no heap holds all ranks' copies of the popular ids. */
  private static void addPeers(Communicator comm, IdTable table, Runnable reserve) {
    if (comm.size() == 1) {
      return;
    }
    long[] own = table.entries();
    int[] sizes = new int[comm.size()];
    sizes[comm.rank()] = own.length;
    comm.allReduce(sizes, ReduceOp.SUM);
    for (int peer = 0; peer < comm.size(); peer++) {
      long[] entries = peer == comm.rank() ? own : new long[sizes[peer]];
      comm.broadcast(entries, peer);
      for (int i = 0; peer != comm.rank() && i < entries.length; i++) {
        table.add(IdTable.idOf(entries[i]), (int) entries[i]);
      }
      reserve.run();
    }
  }

  /**
   * Gives each rank about the same work. A row's solve costs as much as a third of the rank in
   * ratings.
   */
  private static Side of(int word, long[] entries, int rank, int ranks) {
    int[] ids = Arrays.stream(entries).mapToInt(IdTable::idOf).toArray();
    int[] counts = Arrays.stream(entries).mapToInt(entry -> (int) entry).toArray();
    long all = Arrays.stream(counts).asLongStream().sum() + (long) ids.length * (rank / 3);
    int[] firstRows = new int[ranks + 1];
    long passed = 0;
    for (int next = 1, row = 0; next <= ranks; next++) {
      for (; row < ids.length && passed * ranks < all * next; row++) {
        passed += (long) counts[row] + rank / 3;
      }
      firstRows[next] = row;
    }
    return new Side(word, ids, counts, firstRows);
  }

  int ranks() {
    return firstRows.length - 1;
  }

  public int rows(int rank) {
    return firstRows[rank + 1] - firstRows[rank];
  }

  int rankOf(int row) {
    int low = 0;
    for (int high = firstRows.length - 2; low < high; ) {
      int middle = (low + high + 1) >>> 1;
      if (firstRows[middle] <= row) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }
}
