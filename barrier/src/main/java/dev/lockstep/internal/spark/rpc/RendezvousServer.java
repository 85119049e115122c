package dev.lockstep.internal.spark.rpc;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Collects the ranks' parts of each round on the driver, and answers all once it has all. */
final class RendezvousServer {
  /** A failed stage leaves its round behind, so the oldest are dropped. */
  static final int MAX_ROUNDS = 1024;

  private final Map<String, Map<Integer, Arrival>> rounds = new LinkedHashMap<>();

  private record Arrival(String payload, Consumer<Message> reply) {}

  synchronized void arrive(Message.Meet meet, Consumer<Message> reply) {
    Map<Integer, Arrival> byRank = rounds.computeIfAbsent(meet.round(), key -> new TreeMap<>());
    byRank.put(meet.rank(), new Arrival(meet.payload(), reply));
    if (byRank.size() == meet.size()) {
      rounds.remove(meet.round());
      Message all = new Message.Met(byRank.values().stream().map(Arrival::payload).toList());
      byRank.values().forEach(arrival -> arrival.reply.accept(all));
    } else if (rounds.size() > MAX_ROUNDS) {
      rounds.remove(rounds.keySet().iterator().next());
    }
  }

  synchronized int openRounds() {
    return rounds.size();
  }
}
