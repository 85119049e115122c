package dev.lockstep.internal.expression;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A cursor over the numbers, names and operators of an expression. Not thread safe. */
final class Tokens {
  /** The parser recurses for each sign and each conditional. */
  private static final int MAX_TOKENS = 400;

  private static final Pattern TOKEN =
      Pattern.compile(
          "\\s*(?<token>(?<number>(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d+)?)"
              + "|(?<name>[\\p{L}_][\\p{L}\\d_]*)|->|[<>=!]=|&&|\\|\\||\\S|\\z)");

  private final String text;
  private final Matcher matcher;
  private int count;

  Tokens(String text) {
    this.text = text;
    this.matcher = TOKEN.matcher(text);
    advance();
  }

  /** Returns the current token, which is empty at the end. */
  String peek() {
    return matcher.group("token");
  }

  int position() {
    return matcher.start("token");
  }

  boolean atNumber() {
    return matcher.group("number") != null;
  }

  boolean atName() {
    return matcher.group("name") != null;
  }

  String take() {
    String token = peek();
    if (!token.isEmpty()) {
      advance();
    }
    return token;
  }

  boolean takeIf(String token) {
    boolean there = peek().equals(token);
    if (there) {
      advance();
    }
    return there;
  }

  void expect(String token) {
    if (!takeIf(token)) {
      throw expected("'" + token + "'");
    }
  }

  IllegalArgumentException expected(String what) {
    return mistake(
        position(),
        "Expected %s, but found %s."
            .formatted(what, peek().isEmpty() ? "the end" : "'" + peek() + "'"));
  }

  /** Returns an error that points at a place in the text. */
  IllegalArgumentException mistake(int position, String reason) {
    return new IllegalArgumentException(
        "The expression has a mistake. %s%n  %s%n  %s^"
            .formatted(reason, text.replaceAll("\\s", " "), " ".repeat(position)));
  }

  private void advance() {
    if (!matcher.find() || count++ > MAX_TOKENS) {
      throw new IllegalArgumentException(
          "The expression has more than %d numbers, names and operators. Split it in two."
              .formatted(MAX_TOKENS));
    }
  }
}
