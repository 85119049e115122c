package dev.lockstep.internal.spark.attempt;

import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.placement.SlotOffers;
import java.util.List;
import java.util.Set;

/** What a job does once its ranks have slots. It runs again after a misplacement or a loss. */
public interface JobBody<R> {
  /** Prepares each attempt, before it books slots. */
  default void prepare(int ranks) {}

  /** Returns by rank the slots whose memory it needs, or nothing if any will do. */
  default List<RankSlot> near(SlotOffers offered, int ranks) {
    return List.of();
  }

  /** Returns the ids of the resident data that it runs over. */
  default Set<Long> data() {
    return Set.of();
  }

  AttemptResult<R> run(BookedRanks ranks);
}
