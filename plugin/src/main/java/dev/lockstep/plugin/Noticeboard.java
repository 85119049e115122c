package dev.lockstep.plugin;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Collects each round's messages on the driver. Spark's plugin RPC can neither delay a reply nor
 * push, so ranks post again until theirs is complete. Thread safe.
 */
final class Noticeboard {
  static final String INCOMPLETE = "";

  /** A failed stage leaves its round behind, so the longest unused ones are dropped. */
  static final int MAX_ROUNDS = 1024;

  private final Map<String, Round> rounds = new LinkedHashMap<>(16, 0.75f, true);

  private record Round(Map<Integer, String> messages, Set<Integer> answered) {}

  /** Returns all messages by rank, each followed by the separator, or {@link #INCOMPLETE}. */
  synchronized String post(Notice notice) {
    Round round =
        rounds.computeIfAbsent(notice.round(), key -> new Round(new TreeMap<>(), new HashSet<>()));
    if (rounds.size() > MAX_ROUNDS) {
      rounds.remove(rounds.keySet().iterator().next());
    }
    round.messages().put(notice.rank(), notice.message());
    if (round.messages().size() < notice.size()) {
      return INCOMPLETE;
    }
    round.answered().add(notice.rank());
    if (round.answered().size() == notice.size()) {
      rounds.remove(notice.round());
    }
    return String.join(Notice.SEPARATOR, round.messages().values()) + Notice.SEPARATOR;
  }

  synchronized int openRounds() {
    return rounds.size();
  }
}
