package dev.lockstep.internal.expression;

import dev.lockstep.internal.util.BoundedCache;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A parsed expression, as code that is valid in both Java and CUDA C++.
 *
 * <p>In that code, operand i is the variable {@code xi}, the element's place is {@code row} and
 * {@code column}, and the result of the reduction is {@code reduced}. All values have the type
 * {@code real}. It calls functions of {@code Math}, and {@code modulo(a, b)} and {@code
 * uniform(seed, row, column)}. Nothing of the user's text is in it.
 *
 * @param names of the operands
 * @param result the value of an element of the target
 * @param terms what the reduction is applied to, if there is one
 */
public record Expression(String text, List<String> names, Code result, @Nullable Terms terms) {
  /** A piece of code, with a bit set for each operand that it reads. */
  public record Code(String source, int operands) {
    public boolean reads(int operand) {
      return (operands & (1 << operand)) != 0;
    }
  }

  /** A reduction and its argument. */
  public record Terms(Reduction reduction, Code code) {}

  private static final BoundedCache<String, Expression> PARSED = new BoundedCache<>();

  /** Throws {@link IllegalArgumentException} if the text has a mistake. */
  public static Expression of(String text) {
    return PARSED.get(text, Parser::parse);
  }
}
