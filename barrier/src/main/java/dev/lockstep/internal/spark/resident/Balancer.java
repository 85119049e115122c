package dev.lockstep.internal.spark.resident;

import dev.lockstep.internal.spark.placement.RankSlot;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Plans the moves that even out the ranks' bytes, which are known only once they are loaded. */
final class Balancer {
  /** How much more than its share a rank may hold, to save moving anything. */
  static final double SLACK = 1.25;

  /** Once something moves, it goes on until this is reached. */
  private static final double EVEN = 1.05;

  private final List<? extends PartitionStatus<?>> copies;
  private final List<RankSlot> slots;
  private final long[] bytesByRank;
  private final double share;

  /** Gives a rank the blocks from {@code from} to {@code to} of a copy's bytes. */
  record Piece(PartitionStatus<?> copy, long from, long to, int rank) {}

  private Balancer(List<? extends PartitionStatus<?>> copies, List<RankSlot> slots) {
    this.copies = copies;
    this.slots = slots;
    this.bytesByRank = new long[slots.size()];
    copies.forEach(copy -> bytesByRank[rankOf(copy)] += copy.bytes());
    this.share = (double) Arrays.stream(bytesByRank).sum() / slots.size();
  }

  /** Returns pieces that cover each copy that is to change. Whole moves are preferred. */
  static List<Piece> plan(
      List<? extends PartitionStatus<?>> copies, List<RankSlot> slots, boolean maySplit) {
    Balancer whole = new Balancer(copies, slots);
    if (whole.isEvenEnough()) {
      return List.of();
    }
    List<Piece> moves = whole.moveWhole();
    return maySplit && !whole.isEvenEnough() ? new Balancer(copies, slots).split() : moves;
  }

  private boolean isEvenEnough() {
    return share == 0 || (bytesByRank[fullest()] <= SLACK * share && bytesByRank[emptiest()] > 0);
  }

  /** Each step narrows the gap between the fullest rank and the emptiest as far as one copy can. */
  private List<Piece> moveWhole() {
    Map<Integer, Piece> moves = new TreeMap<>();
    int[] ranks = copies.stream().mapToInt(this::rankOf).toArray();
    while (bytesByRank[fullest()] > EVEN * share || bytesByRank[emptiest()] == 0) {
      int from = fullest();
      int to = emptiest();
      long gap = bytesByRank[from] - bytesByRank[to];
      int best = -1;
      long narrowest = gap;
      for (int i = 0; i < ranks.length; i++) {
        long left = Math.abs(gap - 2 * copies.get(i).bytes());
        if (ranks[i] == from && copies.get(i).whole() && left < narrowest) {
          best = i;
          narrowest = left;
        }
      }
      if (best < 0) {
        break;
      }
      ranks[best] = to;
      shift(from, to, copies.get(best).bytes());
      moves.put(best, new Piece(copies.get(best), 0, Long.MAX_VALUE, to));
    }
    return moves.values().stream().filter(move -> move.rank != rankOf(move.copy)).toList();
  }

  /** Ranks above their share give the ends of their copies to those below it. */
  private List<Piece> split() {
    long level = (long) Math.ceil(share);
    List<Piece> pieces = new ArrayList<>();
    for (PartitionStatus<?> copy : copies) {
      int own = rankOf(copy);
      long kept = Math.max(0, copy.bytes() - (bytesByRank[own] - level));
      // A piece of a piece could land beside another of its partition, with a gap between them.
      if (kept >= copy.bytes() || !copy.whole() || (kept > 0 && isOneBlock(copy))) {
        continue;
      }
      if (kept > 0) {
        pieces.add(new Piece(copy, 0, kept, own));
      }
      for (long from = kept, to; from < copy.bytes(); from = to) {
        int rank = emptiest();
        to = Math.min(copy.bytes(), from + level - bytesByRank[rank]);
        pieces.add(new Piece(copy, from, to == copy.bytes() ? Long.MAX_VALUE : to, rank));
        shift(own, rank, to - from);
      }
    }
    return pieces;
  }

  private static boolean isOneBlock(PartitionStatus<?> copy) {
    return copy.size().largestBlock() == copy.bytes();
  }

  private void shift(int from, int to, long bytes) {
    bytesByRank[from] -= bytes;
    bytesByRank[to] += bytes;
  }

  private int rankOf(PartitionStatus<?> copy) {
    return slots.indexOf(copy.slot());
  }

  private int fullest() {
    return first(Comparator.comparingLong(rank -> -bytesByRank[rank]));
  }

  private int emptiest() {
    return first(Comparator.comparingLong(rank -> bytesByRank[rank]));
  }

  private int first(Comparator<Integer> order) {
    return IntStream.range(0, slots.size()).boxed().min(order).orElseThrow();
  }
}
