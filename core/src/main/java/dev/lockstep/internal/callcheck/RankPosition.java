package dev.lockstep.internal.callcheck;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;

/**
 * Where a rank is among its calls, as a clause of an error message.
 *
 * @param singular the verb for one rank, such as "is"
 * @param plural the verb for several ranks, such as "are"
 * @param rest what follows the verb
 */
record RankPosition(String singular, String plural, String rest) {
  private static final int CLAUSES_SHOWN = 8;
  private static final int RANKS_SHOWN = 16;

  /** Returns one sentence on all ranks, with the odd ones out first. */
  static String report(List<RankPosition> byRank, IntFunction<String> nameOf) {
    Map<RankPosition, List<Integer>> alike = new LinkedHashMap<>();
    for (int rank = 0; rank < byRank.size(); rank++) {
      alike.computeIfAbsent(byRank.get(rank), position -> new ArrayList<>()).add(rank);
    }
    String clauses =
        alike.entrySet().stream()
            .sorted(Comparator.comparingInt(same -> same.getValue().size()))
            .limit(CLAUSES_SHOWN)
            .map(same -> same.getKey().clause(same.getValue(), nameOf))
            .collect(Collectors.joining("; "));
    return "R" + clauses.substring(1) + (alike.size() > CLAUSES_SHOWN ? "; and so on." : ".");
  }

  private String clause(List<Integer> ranks, IntFunction<String> nameOf) {
    if (ranks.size() == 1) {
      return "r%s %s %s".formatted(nameOf.apply(ranks.get(0)).substring(1), singular, rest);
    }
    int listed = Math.min(ranks.size() - 1, RANKS_SHOWN);
    return "ranks %s and %s %s %s"
        .formatted(
            ranks.stream().limit(listed).map(Object::toString).collect(Collectors.joining(", ")),
            listed == ranks.size() - 1
                ? ranks.get(listed).toString()
                : (ranks.size() - listed) + " more",
            plural,
            rest);
  }
}
