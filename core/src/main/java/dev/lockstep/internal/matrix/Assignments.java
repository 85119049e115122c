package dev.lockstep.internal.matrix;

import dev.lockstep.DeviceView;
import dev.lockstep.Matrix;
import dev.lockstep.internal.buffer.TaskView;
import dev.lockstep.internal.expression.Expression;
import dev.lockstep.internal.spi.math.Assignment;
import dev.lockstep.internal.spi.math.Dense;
import dev.lockstep.internal.spi.math.Operand;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The checks of an expression's operands, which find the shape that it runs over. */
final class Assignments {
  private Assignments() {}

  static void assign(TaskMatrix to, String text, Object[] given) {
    TaskMatrices matrices = to.matrices();
    Expression expression = Expression.of(text);
    Dense target = matrices.own(to).dense("assign");
    if (given.length != expression.names().size()) {
      throw new IllegalArgumentException(
          "\"%s\" names %d operand(s), but got %d."
              .formatted(text, expression.names().size(), given.length));
    }
    List<Operand> operands = new ArrayList<>(given.length);
    List<TaskView> views = new ArrayList<>(given.length + 1);
    views.add(to.views().get(0));
    for (int i = 0; i < given.length; i++) {
      if (given[i] instanceof Number number) {
        operands.add(new Operand.Scalar(number.doubleValue()));
      } else {
        TaskMatrix matrix = matrix(matrices, expression, i, given[i]);
        Dense operand = matrix.dense("An expression");
        if (!operand.isSameAs(target)) {
          to.checkApart("An expression", matrix);
        }
        operands.add(operand);
        views.add(matrix.views().get(0));
      }
    }
    Assignment assignment = shaped(expression, target, operands);
    if (!target.isEmpty()) {
      matrices.run(text, views, matrices.math().assign(assignment));
    }
  }

  private static TaskMatrix matrix(
      TaskMatrices matrices, Expression expression, int index, @Nullable Object operand) {
    if (operand instanceof Matrix matrix) {
      return matrices.own(matrix);
    }
    if (operand instanceof DeviceView view) {
      return matrices.column(view);
    }
    throw new IllegalArgumentException(
        "In \"%s\", %s is %s. Pass a Matrix, a DeviceView or a Number."
            .formatted(
                expression.text(),
                expression.names().get(index),
                operand == null ? "null" : "a " + operand.getClass().getSimpleName()));
  }

  private static Assignment shaped(Expression expression, Dense target, List<Operand> operands) {
    checkFit(
        expression,
        expression.result(),
        operands,
        "the target is",
        target.rows(),
        target.columns());
    Expression.Terms terms = expression.terms();
    if (terms == null) {
      return new Assignment(
          expression, target, operands, target.rows(), target.columns(), target.runsDown());
    }
    if (target.rows() != 1 && target.columns() != 1) {
      throw new IllegalArgumentException(
          "\"%s\" reduces, so its target must have one row or one column, but is %d x %d."
              .formatted(expression.text(), target.rows(), target.columns()));
    }
    int rows = target.rows();
    int columns = target.columns();
    boolean transposed = false;
    for (int i = 0; i < operands.size(); i++) {
      if (terms.code().reads(i) && operands.get(i) instanceof Dense operand) {
        rows = rows == 1 ? operand.rows() : rows;
        columns = columns == 1 ? operand.columns() : columns;
        transposed |= operand.transposed() && operand.rows() > 1 && operand.columns() > 1;
      }
    }
    checkFit(
        expression, terms.code(), operands, "the target and the other terms need", rows, columns);
    return new Assignment(expression, target, operands, rows, columns, columns == 1 || transposed);
  }

  private static void checkFit(
      Expression expression,
      Expression.Code code,
      List<Operand> operands,
      String whose,
      int rows,
      int columns) {
    for (int i = 0; i < operands.size(); i++) {
      if (code.reads(i)
          && operands.get(i) instanceof Dense operand
          && !(fits(operand.rows(), rows) && fits(operand.columns(), columns))) {
        throw new IllegalArgumentException(
            "In \"%s\", %s is %d x %d, but %s %d x %d. Each of its lengths must be the same, or 1."
                .formatted(
                    expression.text(),
                    expression.names().get(i),
                    operand.rows(),
                    operand.columns(),
                    whose,
                    rows,
                    columns));
      }
    }
  }

  private static boolean fits(int length, int wanted) {
    return length == wanted || length == 1;
  }
}
