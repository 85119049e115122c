package dev.lockstep.internal.monitor;

import dev.lockstep.internal.metrics.RankFacts;
import dev.lockstep.internal.metrics.RankReport;
import dev.lockstep.internal.metrics.Totals;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** What the driver knows of one communicator. Its {@link History} guards it. */
final class CommunicatorRecord {
  private static final int MAX_SPLITS = 16;
  private static final int STAGES_REMEMBERED = 100;

  /** Tasks start about this far apart. */
  private static final long NOISE_NANOS = 50_000_000;

  /** A rank as it last reported, and its waiting in that stage. */
  record Rank(RankFacts facts, RankReport.State state, long waitedNanos) {}

  final NavigableMap<Integer, Rank> ranks = new TreeMap<>();
  final Map<String, Totals> operations = new TreeMap<>();
  final Set<String> splits = new LinkedHashSet<>();
  RankFacts latest;
  private final Set<String> stages = new LinkedHashSet<>();

  CommunicatorRecord(RankFacts first) {
    latest = first;
  }

  void add(RankReport report) {
    RankFacts facts = report.facts();
    // Executors report at their own times, so a stage's last reports may follow the next one's
    // first.
    if (!stages.contains(facts.stage())) {
      stages.add(facts.stage());
      History.trim(stages, STAGES_REMEMBERED);
      latest = facts;
    }
    ranks.merge(
        facts.rank(),
        new Rank(facts, report.state(), report.waitedNanos()),
        (old, next) ->
            old.facts.stage().equals(facts.stage())
                ? new Rank(facts, next.state, old.waitedNanos + next.waitedNanos)
                : next);
    report.operations().forEach((name, totals) -> operations.merge(name, totals, Totals::plus));
    report.splits().stream().takeWhile(split -> splits.size() < MAX_SPLITS).forEach(splits::add);
  }

  void lose(String executor) {
    ranks.replaceAll(
        (number, rank) ->
            rank.facts.executor().equals(executor)
                ? new Rank(rank.facts, rank.state.afterLoss(), rank.waitedNanos)
                : rank);
  }

  boolean expectsSpans() {
    return latest.traces()
        && (!isComplete()
            || ranks.values().stream().anyMatch(rank -> rank.state == RankReport.State.RUNNING));
  }

  /** Returns whether every rank has reported from the latest stage. */
  private boolean isComplete() {
    return ranks.values().stream().filter(rank -> rank.facts.stage().equals(latest.stage())).count()
        == latest.size();
  }

  Snapshot.Communicator snapshot() {
    Optional<Rank> straggler = straggler();
    return new Snapshot.Communicator(
        latest.communicator(),
        latest.stage(),
        latest.size(),
        latest.library(),
        state(),
        latest.options(),
        List.copyOf(splits),
        ranks.values().stream()
            .map(
                rank ->
                    new Snapshot.Rank(
                        rank.facts.rank(),
                        rank.facts.executor(),
                        rank.facts.host(),
                        rank.facts.device(),
                        rank.waitedNanos,
                        straggler.equals(Optional.of(rank))))
            .toList(),
        Snapshot.Operation.of(operations));
  }

  private String state() {
    List<RankReport.State> states = ranks.values().stream().map(Rank::state).toList();
    if (states.contains(RankReport.State.FAILED)) {
      return "failed";
    }
    return states.contains(RankReport.State.RUNNING) ? "running" : "succeeded";
  }

  private long longestWaitNanos() {
    return ranks.values().stream().mapToLong(Rank::waitedNanos).max().orElseThrow();
  }

  /** The rank that comes late waits least. Returns it if it waits under half as long as another. */
  private Optional<Rank> straggler() {
    return ranks.values().stream()
        .min(Comparator.comparingLong(Rank::waitedNanos))
        .filter(least -> isComplete() && 2 * least.waitedNanos + NOISE_NANOS < longestWaitNanos());
  }
}
