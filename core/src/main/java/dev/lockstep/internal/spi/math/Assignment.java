package dev.lockstep.internal.spi.math;

import dev.lockstep.ElementType;
import dev.lockstep.internal.expression.Expression;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One call of an expression, whose operands fit its target.
 *
 * <p>The expression's <i>domain</i> is the shape of the reduction's terms, or without a reduction
 * that of the target. An axis is reduced if the target has the length 1 along it.
 *
 * @param rows of the domain
 * @param columns of the domain
 * @param down whether a loop over the domain should run down the columns, and not along the rows
 */
public record Assignment(
    Expression expression,
    Dense target,
    List<Operand> operands,
    int rows,
    int columns,
    boolean down) {
  public static final int WORDS_PER_OPERAND = 3;

  /**
   * All that the compiled code depends on, and so its key in a cache.
   *
   * @param operands the type of each matrix, and null for each number
   */
  public record Signature(String text, ElementType target, List<@Nullable ElementType> operands) {
    /** Returns the type that the expression is computed in, as Java and C++ name it. */
    public String real() {
      boolean single = target == ElementType.FLOAT32 && !operands.contains(ElementType.FLOAT64);
      return single ? "float" : "double";
    }
  }

  public Signature signature() {
    @Nullable ElementType[] types = new ElementType[operands.size()];
    for (int i = 0; i < types.length; i++) {
      types[i] = operands.get(i) instanceof Dense matrix ? matrix.type() : null;
    }
    return new Signature(expression.text(), target.type(), Arrays.asList(types));
  }

  /**
   * Returns three words for each operand. A matrix has its address and the bytes between its rows
   * and between its columns, which are 0 where it is repeated. A number has its bits and two zeros.
   */
  public long[] words() {
    long[] words = new long[WORDS_PER_OPERAND * operands.size()];
    for (int i = 0, at = 0; i < operands.size(); i++, at += WORDS_PER_OPERAND) {
      if (operands.get(i) instanceof Dense matrix) {
        words[at] = matrix.address();
        words[at + 1] = matrix.rows() == 1 ? 0 : matrix.rowBytes();
        words[at + 2] = matrix.columns() == 1 ? 0 : matrix.columnBytes();
      } else if (operands.get(i) instanceof Operand.Scalar number) {
        words[at] = Double.doubleToRawLongBits(number.value());
      }
    }
    return words;
  }
}
