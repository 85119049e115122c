package dev.lockstep.internal.callcheck;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringTokenizer;

/**
 * A message between a rank's {@link CallLog} and the {@link CallCoordinator} on rank 0.
 *
 * @param body for calls, the form of {@link #encodeSteps}
 */
record CheckMessage(Kind kind, String stage, String body) {
  enum Kind {
    /** To rank 0: my next calls. */
    CALLS,
    /** To rank 0: my next calls, and tell me once all of mine are matched. */
    CONFIRM,
    /** To rank 0: my last calls, and tell me once all of mine are matched. */
    RETURNED,
    /** To rank 0: my next calls, and tell me where everyone is. */
    ASK,
    /** From rank 0: this many of your calls are matched. */
    MATCHED,
    /** From rank 0: where everyone is. */
    REPORT,
    /** From rank 0: every rank has returned. */
    FINISHED
  }

  String encode() {
    return kind + "\n" + stage + "\n" + body;
  }

  static CheckMessage decode(String text) {
    String[] fields = text.split("\n", 3);
    return new CheckMessage(Kind.valueOf(fields[0]), fields[1], fields[2]);
  }

  /**
   * Encodes steps as text. Loops repeat a few calls, so each distinct one gets a line, and the
   * first line lists their indexes: after a space for a new step, and after a plus within one.
   */
  static String encodeSteps(List<List<Call>> steps) {
    Map<Call, Integer> distinct = new LinkedHashMap<>();
    StringBuilder text = new StringBuilder();
    for (List<Call> step : steps) {
      char separator = ' ';
      for (Call call : step) {
        text.append(separator).append(distinct.computeIfAbsent(call, unseen -> distinct.size()));
        separator = '+';
      }
    }
    distinct.keySet().forEach(call -> text.append('\n').append(CallCodec.encode(call)));
    return text.toString();
  }

  void addStepsTo(CallMatcher matcher, int rank) {
    String[] lines = body.split("\n", -1);
    List<Call> distinct = Arrays.stream(lines).skip(1).map(CallCodec::decode).toList();
    StringTokenizer tokens = new StringTokenizer(lines[0], " +", true);
    while (tokens.hasMoreTokens()) {
      boolean sameStep = tokens.nextToken().equals("+");
      matcher.add(rank, distinct.get(Integer.parseInt(tokens.nextToken())), sameStep);
    }
  }
}
