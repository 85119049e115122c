package dev.lockstep.internal.ml.ratings;

import dev.lockstep.DeviceView;
import dev.lockstep.internal.ml.factors.IdTable;
import dev.lockstep.internal.ml.ops.Workers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.unsafe.Platform;

/** The steps on the CPU backend, whose device memory the threads read and write in place. */
final class CpuRatingOps implements RatingOps {
  private static final long RATING_BYTES = (long) RatingLoader.WORDS * Integer.BYTES;

  private final Workers workers;
  private final Map<Integer, IdTable> places = new HashMap<>();

  CpuRatingOps(Workers workers) {
    this.workers = workers;
  }

  @Override
  public void count(List<DeviceView> blocks, List<IdTable> tables, Runnable grown) {
    for (DeviceView block : blocks) {
      int[] words = block.toIntArray();
      workers.forEach(
          tables.size(),
          side -> {
            IdTable table = tables.get(side);
            for (int at = side; at < words.length; at += RatingLoader.WORDS) {
              table.add(words[at], 1);
            }
          });
      grown.run();
    }
  }

  @Override
  public void findRows(DeviceView ratings, Side side) {
    IdTable table = places.computeIfAbsent(side.word(), unused -> IdTable.ofPlaces(side.ids()));
    long first = ready(ratings) + (long) Integer.BYTES * side.word();
    long count = RatingLoader.count(ratings);
    int parts = workers.cores();
    workers.forEach(
        parts,
        part -> {
          long end = first + count * (part + 1) / parts * RATING_BYTES;
          for (long at = first + count * part / parts * RATING_BYTES;
              at < end;
              at += RATING_BYTES) {
            Platform.putInt(null, at, table.get(Platform.getInt(null, at)) - 1);
          }
        });
  }

  @Override
  public int[] sortByRank(DeviceView ratings, Side side, DeviceView sorted) {
    long first = ready(ratings);
    long end = first + RatingLoader.count(ratings) * RATING_BYTES;
    int[] counts = new int[side.ranks()];
    for (long at = first; at < end; at += RATING_BYTES) {
      counts[side.rankOf(word(at, side.word()))]++;
    }
    int[] next = OwnRatings.startsOf(counts);
    long target = ready(sorted);
    for (long at = first; at < end; at += RATING_BYTES) {
      int rank = side.rankOf(word(at, side.word()));
      Platform.copyMemory(null, at, null, target + RATING_BYTES * next[rank]++, RATING_BYTES);
    }
    return counts;
  }

  @Override
  public void place(
      DeviceView ratings, Side side, int firstRow, DeviceView next, DeviceView entries) {
    long first = ready(ratings);
    long end = first + RatingLoader.count(ratings) * RATING_BYTES;
    long numbers = ready(next);
    long target = ready(entries);
    for (long at = first; at < end; at += RATING_BYTES) {
      long own = numbers + (long) Integer.BYTES * (word(at, side.word()) - firstRow);
      int number = Platform.getInt(null, own);
      Platform.putInt(null, own, number + 1);
      Platform.putInt(null, target + 8L * number, word(at, 1 - side.word()));
      Platform.putInt(null, target + 8L * number + 4, word(at, RatingLoader.RATINGS));
    }
  }

  private static int word(long rating, int word) {
    return Platform.getInt(null, rating + (long) Integer.BYTES * word);
  }

  /** Returns the address, once the stream has done what is queued on that memory. */
  private static long ready(DeviceView view) {
    if (view.count() == 0) {
      return 0;
    }
    view.view(0, 1).copyTo(new int[1]);
    return view.address();
  }
}
