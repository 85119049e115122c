package dev.lockstep.internal.cpu.math;

import dev.lockstep.ElementType;
import dev.lockstep.LockstepException;
import dev.lockstep.internal.expression.Expression;
import dev.lockstep.internal.spi.math.Assignment;
import dev.lockstep.internal.util.OffHeap;
import org.codehaus.commons.compiler.CompileException;
import org.codehaus.janino.ClassBodyEvaluator;

/**
 * Compiled code of an expression, which computes a run of neighbouring elements. The generated
 * subclass is in a class loader of its own, so what it uses is public or protected.
 */
public abstract class Strip {
  private static final String BODY =
      """
      public void compute(long[] words, int row, int column, boolean down, int count, double[] values) {
        int rowStep = down ? 1 : 0, columnStep = 1 - rowStep;
        %s
        for (int n = 0; n < count; n++, row += rowStep, column += columnStep) {
          real reduced = (real) values[n];
          %s
          values[n] = %s;
        }
      }
      """;

  /**
   * Computes {@code count} elements, from a place downwards or to the right.
   *
   * @param words the operands, as {@link Assignment#words} gives them
   * @param values on entry each element's reduction, if the code uses one; on return its value
   */
  public abstract void compute(
      long[] words, int row, int column, boolean down, int count, double[] values);

  protected static double modulo(double dividend, double divisor) {
    return dividend % divisor;
  }

  /**
   * Returns 24 random bits as a fraction, which both types of real hold. The GPU's are the same.
   */
  protected static double uniform(double seed, int row, int column) {
    long place = ((long) row << Integer.SIZE) + column;
    return (double)
            (mix(mix(Double.doubleToLongBits(seed)) + (place + 1) * 0x9e3779b97f4a7c15L) >>> 40)
        * 0x1p-24;
  }

  /** The output function of SplitMix64. */
  private static long mix(long bits) {
    bits = (bits ^ (bits >>> 30)) * 0xbf58476d1ce4e5b9L;
    bits = (bits ^ (bits >>> 27)) * 0x94d049bb133111ebL;
    return bits ^ (bits >>> 31);
  }

  static Strip compile(Expression.Code code, Assignment.Signature signature) {
    StringBuilder before = new StringBuilder();
    StringBuilder loads = new StringBuilder();
    for (int i = 0; i < signature.operands().size(); i++) {
      ElementType type = signature.operands().get(i);
      int at = i * Assignment.WORDS_PER_OPERAND;
      if (code.reads(i) && type == null) {
        before.append("real x%s = (real) Double.longBitsToDouble(words[%s]);\n".formatted(i, at));
      } else if (code.reads(i) && type != null) {
        before.append(
            "long at%1$s = words[%2$s] + row * words[%2$s + 1] + column * words[%2$s + 2], step%1$s = words[%2$s + 2 - rowStep];\n"
                .formatted(i, at));
        loads.append(
            "real x%1$s = (real) OffHeap.%2$s(at%1$s); at%1$s += step%1$s;\n"
                .formatted(i, getter(type)));
      }
    }
    ClassBodyEvaluator evaluator = new ClassBodyEvaluator();
    evaluator.setParentClassLoader(Strip.class.getClassLoader());
    evaluator.setDefaultImports(OffHeap.class.getName());
    evaluator.setExtendedClass(Strip.class);
    try {
      evaluator.cook(
          BODY.formatted(before, loads, code.source()).replace("real", signature.real()));
      return evaluator.getClazz().asSubclass(Strip.class).getConstructor().newInstance();
    } catch (CompileException | ReflectiveOperationException e) {
      throw new LockstepException(
          "Janino cannot compile \"%s\": %s".formatted(signature.text(), e), e);
    }
  }

  private static String getter(ElementType type) {
    return switch (type) {
      case FLOAT64 -> "getDouble";
      case FLOAT32 -> "getFloat";
      case INT64 -> "getLong";
      case INT32 -> "getInt";
      default -> throw new IllegalArgumentException("No matrix has the type " + type + ".");
    };
  }
}
