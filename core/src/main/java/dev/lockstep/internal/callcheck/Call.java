package dev.lockstep.internal.callcheck;

import dev.lockstep.ElementType;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * What one rank says of a call, for comparing with its peers. Making one formats nothing, since
 * that would cost more than a small collective.
 *
 * @param peer of a send or a receive, as a rank of the stage
 * @param format with {@code values}, what every rank must say alike
 * @param sent with {@code received}, the lengths by peer, where ranks may differ; else empty
 * @param grouped how many collectives of its communicator start together
 */
public record Call(
    RankSet rankSet,
    Kind kind,
    int peer,
    String format,
    List<Object> values,
    List<Long> sent,
    List<Long> received,
    int grouped) {
  /** Whom a call must match. */
  public enum Kind {
    COLLECTIVE,
    SEND,
    RECEIVE
  }

  public static Call collective(RankSet rankSet, String format, List<Object> values) {
    return new Call(rankSet, Kind.COLLECTIVE, -1, format, values, List.of(), List.of(), 1);
  }

  /** {@code peer} is a rank of the rank set. */
  public static Call transfer(RankSet rankSet, Kind kind, int peer, long count, ElementType type) {
    return new Call(
        rankSet,
        kind,
        rankSet.members().get(peer),
        "%s %s",
        List.of(count, type),
        List.of(),
        List.of(),
        1);
  }

  public Call withLengths(long[] toPeers, long[] fromPeers) {
    return new Call(
        rankSet,
        kind,
        peer,
        format,
        values,
        Arrays.stream(toPeers).boxed().toList(),
        Arrays.stream(fromPeers).boxed().toList(),
        grouped);
  }

  /** Adds where the call's buffers lie. */
  public Call on(String places) {
    List<Object> more = Stream.concat(values.stream(), Stream.of(places)).toList();
    return new Call(rankSet, kind, peer, format + ", on %s", more, sent, received, grouped);
  }

  public Call inGroupOf(int calls) {
    return calls == grouped
        ? this
        : new Call(rankSet, kind, peer, format, values, sent, received, calls);
  }

  /** Returns text that starts with the operation's name, and costs nothing to make. */
  public String label() {
    return switch (kind) {
      case COLLECTIVE -> format;
      case SEND -> "send";
      case RECEIVE -> "receive";
    };
  }

  /** Returns the name in a label. */
  public static String operation(String label) {
    return label.split("\\W", 2)[0];
  }

  Entry entry() {
    String terms =
        format.formatted(values.toArray()) + (grouped > 1 ? " in a group of " + grouped : "");
    return new Entry(rankSet.id(), rankSet.members(), kind, peer, terms, sent, received);
  }

  @Override
  public String toString() {
    return entry().toString();
  }
}
