package dev.lockstep.internal.expression;

import dev.lockstep.internal.expression.Expression.Code;
import dev.lockstep.internal.expression.Expression.Terms;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A recursive-descent parser, each of whose rules returns the code for what it has read. */
final class Parser {
  private static final int MAX_OPERANDS = Integer.SIZE;

  /** This parser and both compilers recurse, so deeper parentheses could overflow their stacks. */
  private static final int MAX_DEPTH = 64;

  /** Java's binary operators, from the loosest to the tightest. */
  private static final List<Set<String>> OPERATORS =
      List.of(
          Set.of("||"),
          Set.of("&&"),
          Set.of("==", "!="),
          Set.of("<", "<=", ">", ">="),
          Set.of("+", "-"),
          Set.of("*", "/", "%"));

  private static final List<String> UNARY =
      List.of(
          "abs signum floor ceil rint sqrt exp expm1 log log1p sin cos tanh random".split(" ", -1));
  private static final List<String> BINARY = List.of("pow", "min", "max");
  private static final List<String> REDUCTIONS =
      Arrays.stream(Reduction.values()).map(Reduction::word).toList();
  private static final List<String> PLACES = List.of("row", "column");

  private final Tokens tokens;
  private final List<String> names = new ArrayList<>();
  private int operandsRead;
  private @Nullable Terms terms;

  private Parser(String text) {
    this.tokens = new Tokens(text);
  }

  static Expression parse(String text) {
    Parser parser = new Parser(text);
    if (!text.contains("->")) {
      throw parser.tokens.mistake(
          0, "It must start with the names of its operands, as in \"(x, y) -> x + y\".");
    }
    checkDepth(text);
    parser.parameters();
    String result = parser.conditional();
    if (!parser.tokens.peek().isEmpty()) {
      throw parser.tokens.expected("an operator");
    }
    checkDepth(result);
    return new Expression(
        text, List.copyOf(parser.names), new Code(result, parser.operandsRead), parser.terms);
  }

  private void parameters() {
    if (!tokens.takeIf("(")) {
      parameter();
    } else if (!tokens.takeIf(")")) {
      do {
        parameter();
      } while (tokens.takeIf(","));
      tokens.expect(")");
    }
    tokens.expect("->");
  }

  private void parameter() {
    if (!tokens.atName()) {
      throw tokens.expected("the name of an operand");
    }
    if (names.contains(tokens.peek())) {
      throw tokens.mistake(tokens.position(), "Two operands are named " + tokens.peek() + ".");
    }
    if (names.size() == MAX_OPERANDS) {
      throw tokens.mistake(tokens.position(), "It can have " + MAX_OPERANDS + " operands.");
    }
    names.add(tokens.take());
  }

  private String conditional() {
    String condition = binary(0);
    if (!tokens.takeIf("?")) {
      return condition;
    }
    String ifTrue = conditional();
    tokens.expect(":");
    return "(%s != 0 ? %s : %s)".formatted(condition, ifTrue, conditional());
  }

  private String binary(int level) {
    if (level == OPERATORS.size()) {
      return unary();
    }
    String left = binary(level + 1);
    while (OPERATORS.get(level).contains(tokens.peek())) {
      String operator = tokens.take();
      String right = binary(level + 1);
      left =
          switch (operator) {
            case "+", "-", "*", "/" -> "(%s %s %s)".formatted(left, operator, right);
            case "%" -> "((real) modulo(%s, %s))".formatted(left, right);
            case "&&", "||" -> oneIf("%s != 0 %s %s != 0".formatted(left, operator, right));
            default -> oneIf("%s %s %s".formatted(left, operator, right));
          };
    }
    return left;
  }

  private String unary() {
    if (tokens.takeIf("-")) {
      return "(-" + unary() + ")";
    }
    if (tokens.takeIf("!")) {
      return oneIf(unary() + " == 0");
    }
    return tokens.takeIf("+") ? unary() : primary();
  }

  private String primary() {
    int position = tokens.position();
    if (tokens.takeIf("(")) {
      String inside = conditional();
      tokens.expect(")");
      return inside;
    }
    if (tokens.atNumber()) {
      double number = Double.parseDouble(tokens.take());
      if (Double.isInfinite(number)) {
        throw tokens.mistake(position, "The number is too large for float64.");
      }
      return "((real) " + number + ")";
    }
    if (!tokens.atName()) {
      throw tokens.expected("a number, a name or '('");
    }
    String name = tokens.take();
    return tokens.takeIf("(") ? call(name, position) : variable(name, position);
  }

  private String variable(String name, int position) {
    int operand = names.indexOf(name);
    if (operand >= 0) {
      operandsRead |= 1 << operand;
      return "x" + operand;
    }
    if (PLACES.contains(name)) {
      return "((real) " + name + ")";
    }
    throw tokens.mistake(
        position,
        "'%s' is none of its names, which are %s."
            .formatted(name, Stream.concat(names.stream(), PLACES.stream()).toList()));
  }

  private String call(String name, int position) {
    boolean takesOne = UNARY.contains(name) || REDUCTIONS.contains(name);
    if (!takesOne && !BINARY.contains(name)) {
      throw tokens.mistake(
          position,
          "'%s' is none of the functions, which are %s."
              .formatted(
                  name,
                  Stream.of(UNARY, BINARY, REDUCTIONS).flatMap(List::stream).distinct().toList()));
    }
    // Only the number of arguments tells whether min and max reduce, so their reads are set aside.
    int readBefore = operandsRead;
    operandsRead = 0;
    List<String> arguments = new ArrayList<>();
    do {
      arguments.add(conditional());
    } while (tokens.takeIf(","));
    tokens.expect(")");
    if (arguments.size() == 1 ? !takesOne : arguments.size() > 2 || !BINARY.contains(name)) {
      throw tokens.mistake(
          position,
          "%s takes %s, but has %d."
              .formatted(
                  name,
                  !takesOne
                      ? "2 arguments"
                      : BINARY.contains(name) ? "1 or 2 arguments" : "1 argument",
                  arguments.size()));
    }
    Code code = new Code(String.join(", ", arguments), operandsRead);
    if (arguments.size() == 1 && REDUCTIONS.contains(name)) {
      if (terms != null) {
        throw tokens.mistake(
            position, "It can have only one reduction. Assign the other to a matrix first.");
      }
      checkDepth(code.source());
      terms = new Terms(Reduction.valueOf(name.toUpperCase(Locale.ROOT)), code);
      operandsRead = readBefore;
      return "reduced";
    }
    operandsRead |= readBefore;
    return name.equals("random")
        ? "((real) uniform(%s, row, column))".formatted(code.source())
        : "((real) Math.%s(%s))".formatted(name, code.source());
  }

  private static void checkDepth(String code) {
    for (int i = 0, depth = 0; i < code.length(); i++) {
      depth += code.charAt(i) == '(' ? 1 : code.charAt(i) == ')' ? -1 : 0;
      if (depth > MAX_DEPTH) {
        throw new IllegalArgumentException(
            "The expression's operations are nested more than %d deep. Split it in two."
                .formatted(MAX_DEPTH));
      }
    }
  }

  private static String oneIf(String condition) {
    return "(" + condition + " ? (real) 1 : (real) 0)";
  }
}
