package dev.lockstep.internal.matrix;

import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ElementType.INT32;
import static dev.lockstep.ElementType.INT64;
import static java.util.Objects.requireNonNull;

import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Matrix;
import dev.lockstep.internal.buffer.TaskBuffer;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.buffer.TaskView;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.spi.DeviceMath;
import dev.lockstep.internal.spi.math.Dense;
import dev.lockstep.internal.spi.math.Sparse;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** The maker of one task's matrices, which also queues their calls. Thread safe. */
public final class TaskMatrices implements TaskDevice.Matrices {
  private final TaskDevice device;
  private final DeviceMath math;

  public TaskMatrices(TaskDevice device) {
    this.device = device;
    this.math = device.context().deviceContext().driver().math(device);
  }

  @Override
  public Matrix zeros(ElementType type, int rows, int columns) {
    checkShape(type, rows, columns);
    return dense(device.allocateForTask(type, (long) rows * columns), rows, columns);
  }

  @Override
  public TaskMatrix dense(DeviceView view, int rows, int columns) {
    TaskView values = device.own(view);
    checkShape(values.type(), rows, columns);
    if (values.count() != (long) rows * columns) {
      throw new IllegalArgumentException(
          "A %d x %d matrix has %d elements, but the view has %d. Take a view() of that length."
              .formatted(rows, columns, (long) rows * columns, values.count()));
    }
    return new TaskMatrix(
        this,
        new Dense(values.start(), values.type(), rows, columns, columns, false),
        List.of(values));
  }

  @Override
  public Matrix sparse(
      DeviceView view, DeviceView rowStarts, DeviceView columnIndices, int columns) {
    TaskView values = device.own(view);
    TaskView starts = indices("row starts", rowStarts);
    TaskView indices = indices("column indices", columnIndices);
    if (indices.count() != values.count()) {
      throw new IllegalArgumentException(
          "A sparse matrix needs a column index for each of its %d values, but has %d."
              .formatted(values.count(), indices.count()));
    }
    if (starts.count() == 0) {
      throw new IllegalArgumentException(
          "A sparse matrix needs one row start more than it has rows, but has none.");
    }
    int rows = (int) starts.count() - 1;
    checkShape(values.type(), rows, columns);
    return new TaskMatrix(
        this,
        new Sparse(
            values.start(),
            indices.start(),
            starts.start(),
            (int) values.count(),
            values.type(),
            rows,
            columns,
            false),
        List.of(values, starts, indices));
  }

  /** Returns a view as a matrix of one column. */
  TaskMatrix column(DeviceView view) {
    if (view.count() > Integer.MAX_VALUE) {
      throw new IllegalArgumentException(
          "A view of %d elements is too long for a column, which can have %d. Use asMatrix()."
              .formatted(view.count(), Integer.MAX_VALUE));
    }
    return dense(view, (int) view.count(), 1);
  }

  /** Returns the implementation behind a user's view of indices. */
  private TaskView indices(String role, DeviceView view) {
    TaskView indices = device.own(view);
    if (indices.type() != INT32 || indices.count() > Integer.MAX_VALUE) {
      throw new IllegalArgumentException(
          "The %s must be at most %d INT32 elements, but are %s."
              .formatted(role, Integer.MAX_VALUE, indices));
    }
    return indices;
  }

  /** Returns the implementation behind a user's matrix, and throws unless it is this task's. */
  TaskMatrix own(@Nullable Matrix matrix) {
    if (requireNonNull(matrix, "The matrix is null.") instanceof TaskMatrix ours) {
      ours.views().forEach(device::own);
      return ours;
    }
    throw new IllegalArgumentException(
        "The matrix is a %s. Get it from a Device or a DeviceView."
            .formatted(matrix.getClass().getName()));
  }

  TaskDevice device() {
    return device;
  }

  DeviceMath math() {
    return math;
  }

  /**
   * Queues a plan on the main stream.
   *
   * @param what the call's name in a trace
   * @param views all that it reads or writes
   */
  void run(String what, List<TaskView> views, DeviceMath.Plan plan) {
    if (plan.scratchBytes() == 0) {
      enqueue(what, views, plan, 0);
      return;
    }
    try (TaskBuffer scratch = device.allocator().reserve(ElementType.INT8, plan.scratchBytes())) {
      List<TaskView> all = new ArrayList<>(views);
      all.add(scratch);
      enqueue(what, all, plan, scratch.start());
    }
  }

  private void enqueue(String what, List<TaskView> views, DeviceMath.Plan plan, long scratch) {
    for (ObjLongConsumer<BackendStream> step : plan.steps()) {
      TrackedStream.Point unused =
          device.lockAndEnqueue(
              device.context().main(), views, what, stream -> step.accept(stream, scratch));
    }
  }

  private static void checkShape(ElementType type, int rows, int columns) {
    requireNonNull(type, "The element type is null.");
    if (type != FLOAT32 && type != FLOAT64 && type != INT32 && type != INT64) {
      throw new IllegalArgumentException(
          "A matrix cannot have %s elements. Use FLOAT32, FLOAT64, INT32 or INT64."
              .formatted(type));
    }
    if (rows < 0 || columns < 0) {
      throw new IllegalArgumentException(
          "A matrix cannot be %d x %d: neither may be negative.".formatted(rows, columns));
    }
  }
}
