package dev.lockstep.internal.matrix;

import static java.util.Objects.requireNonNull;

import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Matrix;
import dev.lockstep.internal.buffer.TaskView;
import dev.lockstep.internal.spi.math.Dense;
import dev.lockstep.internal.spi.math.Layout;
import dev.lockstep.internal.spi.math.Sparse;
import java.util.ArrayList;
import java.util.List;

/** The {@link Matrix} of a task: a layout, with the views that it lies in. */
final class TaskMatrix implements Matrix {
  private final TaskMatrices matrices;
  private final Layout layout;

  /** The values, and for a sparse matrix then the row starts and the column indices. */
  private final List<TaskView> views;

  TaskMatrix(TaskMatrices matrices, Layout layout, List<TaskView> views) {
    this.matrices = matrices;
    this.layout = layout;
    this.views = views;
  }

  TaskMatrices matrices() {
    return matrices;
  }

  Layout layout() {
    return layout;
  }

  List<TaskView> views() {
    return views;
  }

  /** Returns the views of this and other matrices. */
  List<TaskView> viewsWith(TaskMatrix... others) {
    List<TaskView> all = new ArrayList<>(views);
    for (TaskMatrix other : others) {
      all.addAll(other.views);
    }
    return all;
  }

  /** Returns the layout, and throws if it is sparse. {@code call} names what needs it. */
  Dense dense(String call) {
    if (layout instanceof Dense dense) {
      return dense;
    }
    throw new IllegalArgumentException(
        "%s needs a dense matrix, but got a %s. Copy it to a dense one with copyFrom(), or work on its values()."
            .formatted(call, this));
  }

  /** Throws if a call that writes this matrix would change one that it reads. */
  void checkApart(String call, TaskMatrix source) {
    Dense target = dense(call);
    boolean overlaps =
        source.layout instanceof Dense other
            ? target.overlaps(other)
            : source.views.stream().anyMatch(views.get(0)::overlaps);
    if (overlaps) {
      throw new IllegalArgumentException(
          "%s cannot write a %s that overlaps a %s that it reads. Write to another matrix."
              .formatted(call, this, source));
    }
  }

  @Override
  public ElementType type() {
    return layout.type();
  }

  @Override
  public int rows() {
    return layout.rows();
  }

  @Override
  public Matrix rows(int from, int count) {
    checkRange("rows", from, count, rows(), !layout.transposed());
    return rowRange(from, count);
  }

  @Override
  public int columns() {
    return layout.columns();
  }

  @Override
  public Matrix columns(int from, int count) {
    checkRange("columns", from, count, columns(), layout.transposed());
    return transpose().rowRange(from, count).transpose();
  }

  @Override
  public TaskMatrix transpose() {
    return new TaskMatrix(matrices, layout.transpose(), views);
  }

  @Override
  public boolean isSparse() {
    return layout instanceof Sparse;
  }

  @Override
  public DeviceView values() {
    if (layout instanceof Dense dense && !dense.isEmpty()) {
      boolean inOrder = !dense.transposed() || rows() == 1 || columns() == 1;
      if (!inOrder || views.get(0).count() != (long) rows() * columns()) {
        throw new IllegalStateException(
            "The rows of this %s do not lie one after the other, as it is a transpose or a range of columns. Copy it to another matrix with copyFrom()."
                .formatted(this));
      }
    }
    return views.get(0);
  }

  @Override
  public DeviceView rowStarts() {
    return sparseView(1);
  }

  @Override
  public DeviceView columnIndices() {
    return sparseView(2);
  }

  @Override
  public double[] toDoubleArray() {
    long count = (long) rows() * columns();
    if (count > TaskView.MAX_ARRAY_LENGTH) {
      throw new IllegalArgumentException(
          "A %s does not fit in a Java array, which holds %d. Read it in parts, with rows()."
              .formatted(this, TaskView.MAX_ARRAY_LENGTH));
    }
    if (layout instanceof Dense dense
        && type() == ElementType.FLOAT64
        && !dense.transposed()
        && views.get(0).count() == count) {
      return views.get(0).toDoubleArray();
    }
    try (DeviceBuffer copy = reserveReals(count)) {
      copy.asMatrix(rows(), columns()).copyFrom(this);
      return copy.toDoubleArray();
    }
  }

  @Override
  public void assign(String expression, Object... operands) {
    Assignments.assign(
        this,
        requireNonNull(expression, "The expression is null."),
        requireNonNull(operands, "An operand is null."));
  }

  @Override
  public void fill(double value) {
    assign("value -> value", value);
  }

  @Override
  public void scale(double factor) {
    assign("(x, factor) -> factor * x", this, factor);
  }

  @Override
  public void axpy(double alpha, Matrix x) {
    checkSameShape("axpy", matrices.own(x));
    assign("(y, alpha, x) -> alpha * x + y", this, alpha, x);
  }

  @Override
  public double dot(Matrix other) {
    checkSameShape("dot", matrices.own(other));
    try (DeviceBuffer result = reserveReals(1)) {
      result.asMatrix(1, 1).assign("(x, y) -> sum(x * y)", this, other);
      return result.toDoubleArray()[0];
    }
  }

  @Override
  public void copyFrom(Matrix source) {
    TaskMatrix from = matrices.own(source);
    checkSameShape("copyFrom", from);
    checkApart("copyFrom", from);
    // Backends copy row by row, which needs a sparse matrix's own rows, and is faster on long ones.
    boolean flips = from.isSparse() ? from.layout.transposed() : dense("copyFrom").runsDown();
    Layout rows = flips ? from.layout.transpose() : from.layout;
    Dense target = flips ? dense("copyFrom").transpose() : dense("copyFrom");
    if (!target.isEmpty()) {
      matrices.run("copyFrom", viewsWith(from), matrices.math().copy(rows, target));
    }
  }

  @Override
  public void gemm(double alpha, Matrix a, Matrix b, double beta) {
    Products.gemm("gemm", alpha, matrices.own(a), matrices.own(b), beta, this);
  }

  @Override
  public void gemv(double alpha, Matrix a, Matrix x, double beta) {
    Products.gemm("gemv", alpha, matrices.own(a), matrices.own(x).asColumn(), beta, asColumn());
  }

  @Override
  public void syrk(double alpha, Matrix a, double beta) {
    Products.syrk(alpha, matrices.own(a), beta, this);
  }

  @Override
  public void trsm(Matrix triangle, boolean upper) {
    Products.trsm(matrices.own(triangle), upper, this);
  }

  @Override
  public String toString() {
    return "%s%d x %d %s matrix".formatted(isSparse() ? "sparse " : "", rows(), columns(), type());
  }

  private TaskMatrix rowRange(int from, int count) {
    TaskView values = views.get(0);
    if (layout instanceof Sparse sparse) {
      TaskView starts = matrices.device().own(views.get(1).view(from, count + 1L));
      return new TaskMatrix(
          matrices, sparse.part(from, count), List.of(values, starts, views.get(2)));
    }
    Dense part = ((Dense) layout).part(from, count, 0, columns());
    long offset = part.isEmpty() ? 0 : (part.address() - values.start()) / type().bytes();
    DeviceView covered = values.view(offset, (part.end() - part.address()) / type().bytes());
    return new TaskMatrix(matrices, part, List.of(matrices.device().own(covered)));
  }

  private void checkRange(String axis, int from, int count, int length, boolean stored) {
    if (from < 0 || count < 0 || count > length - from) {
      throw new IllegalArgumentException(
          "%d %s from %d do not fit in a %s.".formatted(count, axis, from, this));
    }
    if (isSparse() && !stored) {
      throw new IllegalArgumentException(
          "A range of the %s of this %s would cut the rows that it stores. Copy it to a dense one first."
              .formatted(axis, this));
    }
  }

  private void checkSameShape(String call, TaskMatrix other) {
    if (other.rows() != rows() || other.columns() != columns()) {
      throw new IllegalArgumentException(
          "%s needs matrices of one shape, but got a %s and a %s.".formatted(call, this, other));
    }
  }

  private TaskMatrix asColumn() {
    if (rows() != 1 && columns() != 1) {
      throw new IllegalArgumentException(
          "gemv needs vectors of one row or one column, but got a %s. Use gemm().".formatted(this));
    }
    return columns() == 1 ? this : transpose();
  }

  private DeviceView sparseView(int index) {
    if (!isSparse()) {
      throw new IllegalStateException("This %s is dense, so it has no indices.".formatted(this));
    }
    return views.get(index);
  }

  /** Returns a buffer for a result that is read at once. */
  private DeviceBuffer reserveReals(long count) {
    return matrices.device().allocator().reserve(ElementType.FLOAT64, count);
  }
}
