package dev.lockstep.internal.ml.als;

import dev.lockstep.Communicator;
import dev.lockstep.ReduceOp;
import dev.lockstep.ResidentBlock;
import dev.lockstep.internal.ml.factors.IdTable;
import dev.lockstep.internal.ml.ops.Workers;
import dev.lockstep.internal.ml.train.HeapBudget;
import java.util.Arrays;
import java.util.List;

/**
 * The users or the items, as every rank knows them. Each is a row, in the order of the ids, and
 * each rank solves a range of rows.
 *
 * @param places of the ids, counted from 1
 * @param counts of each row's ratings
 * @param firstRows by rank, and then the number of rows
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Side(int[] ids, IdTable places, int[] counts, int[] firstRows) {
  /** The most that an id takes in the tables and arrays that are made for it. */
  private static final int BYTES_PER_ID = 120;

  /** Returns the users and the items. It is collective. */
  static List<Side> count(
      Communicator comm,
      List<ResidentBlock> blocks,
      Workers workers,
      int rank,
      HeapBudget.Reservation heap) {
    List<IdTable> tables = List.of(new IdTable(), new IdTable());
    int[] reserved = {0};
    Runnable reserve =
        () -> {
          int ids = tables.get(0).size() + tables.get(1).size();
          heap.grow((double) BYTES_PER_ID * (ids - reserved[0]));
          reserved[0] = ids;
        };
    for (int from = 0; from < blocks.size(); from += RatingExchange.BLOCKS) {
      List<ResidentBlock> some =
          blocks.subList(from, Math.min(blocks.size(), from + RatingExchange.BLOCKS));
      workers.forEach(
          tables.size(),
          side -> {
            IdTable table = tables.get(side);
            for (ResidentBlock block : some) {
              for (int id : block.buffer(side).toIntArray()) {
                table.add(id, 1);
              }
            }
          });
      reserve.run();
    }
    for (IdTable table : tables) {
      addPeers(comm, table, reserve);
    }
    return tables.stream().map(table -> of(table.entries(), rank, comm.size())).toList();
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
  private static Side of(long[] entries, int rank, int ranks) {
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
    return new Side(ids, IdTable.ofPlaces(ids), counts, firstRows);
  }

  int rows(int rank) {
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
