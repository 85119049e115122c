package dev.lockstep.internal.cpu.math;

import dev.lockstep.internal.expression.Expression;
import dev.lockstep.internal.expression.Reduction;
import dev.lockstep.internal.spi.math.Assignment;
import dev.lockstep.internal.spi.math.Dense;
import dev.lockstep.internal.util.BoundedCache;
import org.jspecify.annotations.Nullable;

/** A compiled expression, with the loops that run it strip by strip. Thread safe. */
final class CpuExpression {
  /** Few enough elements to stay in the first cache between being computed and being used. */
  private static final int STRIP_LENGTH = 512;

  private static final BoundedCache<Assignment.Signature, CpuExpression> COMPILED =
      new BoundedCache<>();

  private record Terms(Reduction reduction, Strip strip) {}

  private final Strip result;
  private final @Nullable Terms terms;

  private CpuExpression(Expression expression, Assignment.Signature signature) {
    Expression.Terms parsed = expression.terms();
    this.result = Strip.compile(expression.result(), signature);
    this.terms =
        parsed == null
            ? null
            : new Terms(parsed.reduction(), Strip.compile(parsed.code(), signature));
  }

  static CpuExpression of(Assignment call) {
    return COMPILED.get(
        call.signature(), signature -> new CpuExpression(call.expression(), signature));
  }

  void run(Assignment call) {
    Dense target = call.target();
    long[] words = call.words();
    boolean down = target.runsDown();
    int length = down ? target.rows() : target.columns();
    long step = down ? target.rowBytes() : target.columnBytes();
    double[] values = new double[Math.min(STRIP_LENGTH, length)];
    for (int line = 0; line < (down ? target.columns() : target.rows()); line++) {
      for (int from = 0, count; from < length; from += count) {
        count = Math.min(STRIP_LENGTH, length - from);
        int row = down ? from : line;
        int column = down ? line : from;
        if (terms != null) {
          reduce(terms, call, words, from, count, values);
        }
        result.compute(words, row, column, down, count, values);
        long at = target.at(row, column);
        for (int n = 0; n < count; n++) {
          Elements.set(target.type(), at + n * step, values[n]);
        }
      }
    }
  }

  /** Computes the reductions for some elements of the target, which is a vector. */
  private static void reduce(
      Terms terms, Assignment call, long[] words, int first, int outputs, double[] results) {
    boolean keepsRows = call.target().rows() > 1;
    boolean keepsColumns = call.target().columns() > 1;
    int firstRow = keepsRows ? first : 0;
    int firstColumn = keepsColumns ? first : 0;
    int rows = keepsRows ? outputs : call.rows();
    int columns = keepsColumns ? outputs : call.columns();
    long rowPlaces = keepsRows ? 0 : keepsColumns ? 1 : columns;
    long columnPlaces = keepsColumns ? 0 : 1;

    boolean down = call.down();
    int length = down ? rows : columns;
    double[] values = new double[Math.min(STRIP_LENGTH, length)];
    Accumulators accumulators = new Accumulators(terms.reduction(), outputs);
    for (int line = 0; line < (down ? columns : rows); line++) {
      for (int from = 0, count; from < length; from += count) {
        count = Math.min(STRIP_LENGTH, length - from);
        int row = down ? from : line;
        int column = down ? line : from;
        terms.strip().compute(words, firstRow + row, firstColumn + column, down, count, values);
        int output = keepsRows ? row : keepsColumns ? column : 0;
        long place = row * rowPlaces + column * columnPlaces;
        if (down ? keepsRows : keepsColumns) {
          accumulators.addToEach(output, values, count, place);
        } else {
          accumulators.addToOne(output, values, count, place, down ? rowPlaces : columnPlaces);
        }
      }
    }
    accumulators.copyTo(results);
  }
}
