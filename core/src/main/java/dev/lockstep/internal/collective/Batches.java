package dev.lockstep.internal.collective;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The arithmetic of {@code Communicator.batches}: it cuts rows into a given number of batches. */
final class Batches {
  private Batches() {}

  static int needed(int rows, int maxBatchSize) {
    return rows == 0 ? 0 : (rows - 1) / maxBatchSize + 1;
  }

  /** Returns batches whose sizes differ by at most one, the longer ones first. */
  static <T> List<List<T>> cut(List<T> rows, int steps) {
    List<List<T>> batches = new ArrayList<>(steps);
    int from = 0;
    for (int step = 0; step < steps; step++) {
      int to = from + rows.size() / steps + (step < rows.size() % steps ? 1 : 0);
      batches.add(Collections.unmodifiableList(rows.subList(from, to)));
      from = to;
    }
    return Collections.unmodifiableList(batches);
  }
}
