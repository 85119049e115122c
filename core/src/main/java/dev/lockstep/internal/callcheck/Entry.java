package dev.lockstep.internal.callcheck;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A {@link Call} as it crosses the control channel, and as the {@link CallMatcher} compares it. */
record Entry(
    String rankSet,
    List<Integer> members,
    Call.Kind kind,
    int peer,
    String terms,
    List<Long> sent,
    List<Long> received) {
  boolean isCollective() {
    return kind == Call.Kind.COLLECTIVE;
  }

  /**
   * Returns whether this call by one rank and another call by another are ends of one operation.
   */
  boolean matches(int rank, Entry other, int otherRank) {
    if (!rankSet.equals(other.rankSet) || !terms.equals(other.terms)) {
      return false;
    }
    if (!isCollective()) {
      return faces(rank, other);
    }
    if (!other.isCollective() || sent.size() != other.sent.size()) {
      return false;
    }
    if (sent.isEmpty()) {
      return true;
    }
    int here = members.indexOf(rank);
    int there = members.indexOf(otherRank);
    return sent.get(there).equals(other.received.get(here))
        && received.get(there).equals(other.sent.get(here));
  }

  /** Returns whether the peer's call is the opposite transfer, of whatever length. */
  boolean faces(int rank, Entry other) {
    return !other.isCollective()
        && other.kind != kind
        && other.peer == rank
        && rankSet.equals(other.rankSet);
  }

  String encode() {
    return String.join(
        "\t",
        rankSet,
        join(members),
        kind.name(),
        Integer.toString(peer),
        terms,
        join(sent),
        join(received));
  }

  static Entry decode(String line) {
    String[] fields = line.split("\t", -1);
    return new Entry(
        fields[0],
        numbers(fields[1]).map(Integer::valueOf).toList(),
        Call.Kind.valueOf(fields[2]),
        Integer.parseInt(fields[3]),
        fields[4],
        numbers(fields[5]).map(Long::valueOf).toList(),
        numbers(fields[6]).map(Long::valueOf).toList());
  }

  @Override
  public String toString() {
    String call =
        switch (kind) {
          case COLLECTIVE ->
              sent.isEmpty()
                  ? terms
                  : "%s, sending %s and receiving %s".formatted(terms, sent, received);
          case SEND -> "send of %s to rank %s".formatted(terms, peer);
          case RECEIVE -> "receive of %s from rank %s".formatted(terms, peer);
        };
    return rankSet.isEmpty()
        ? call
        : "%s on split %s of the ranks %s".formatted(call, rankSet, members);
  }

  private static String join(List<?> numbers) {
    return numbers.stream().map(Object::toString).collect(Collectors.joining(","));
  }

  private static Stream<String> numbers(String text) {
    return text.isEmpty() ? Stream.empty() : Arrays.stream(text.split(",", -1));
  }
}
