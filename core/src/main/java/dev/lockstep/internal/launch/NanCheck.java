package dev.lockstep.internal.launch;

import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.LockstepException;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.buffer.Allocation;
import dev.lockstep.internal.buffer.HeapArray;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.buffer.TaskView;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.device.MemoryRange;
import dev.lockstep.internal.task.RankContext;
import java.util.List;
import java.util.Set;

/**
 * The search for NaNs that {@link Setting#CHECK_NAN} turns on. It reads the buffers back, so each
 * call then blocks.
 */
final class NanCheck {
  private static final int PIECE = 1 << 18;

  /** The reductions in which one rank's NaN reaches every rank's result. */
  private static final Set<ReduceOp> SPREADING =
      Set.of(ReduceOp.SUM, ReduceOp.PRODUCT, ReduceOp.AVERAGE);

  private NanCheck() {}

  /**
   * Checks the input, to find the rank that a NaN came from. The result would have it on all ranks.
   */
  static void before(TaskDevice device, CollectiveOp collective, Object call) {
    ReduceOp reduction = collective.call().signature().reduction();
    if (reduction != null && SPREADING.contains(reduction)) {
      scan(
          device,
          collective.reads().isEmpty() ? collective.writes() : collective.reads(),
          "input",
          call);
    }
  }

  static void after(TaskDevice device, CollectiveOp collective, Object call) {
    scan(device, collective.writes(), "result", call);
  }

  private static void scan(TaskDevice device, List<TaskView> views, String role, Object call) {
    RankContext context = device.context();
    for (int i = 0; i < views.size(); i++) {
      long index = firstNan(device, views.get(i));
      if (index >= 0) {
        throw context
            .failures()
            .fail(
                new LockstepException(
                    "%s has NaN at element %d of %s %s of %s (%s). Look for a division by zero or an overflow before that call."
                        .formatted(
                            context.spec().who(),
                            index,
                            views.size() > 1 ? "buffer " + i + " in its" : "its",
                            role,
                            call,
                            Setting.CHECK_NAN)));
      }
    }
  }

  private static long firstNan(TaskDevice device, TaskView view) {
    ElementType carrier = HeapArray.carrierOf(view.type());
    if (carrier != ElementType.FLOAT32 && carrier != ElementType.FLOAT64) {
      return -1;
    }
    // Read through an alias, since the call has reserved the view, and its buffer may be closed.
    MemoryRange range = new MemoryRange(view.start(), view.type(), view.count());
    Allocation.Owner owner = view.isSpilled() ? Allocation.Owner.SPILL : Allocation.Owner.LENDER;
    TaskView alias = new TaskView(new Allocation(device, range, owner), range);
    for (long from = 0; from < view.count(); from += PIECE) {
      DeviceView piece = alias.view(from, Math.min(PIECE, view.count() - from));
      double[] doubles = carrier == ElementType.FLOAT64 ? piece.toDoubleArray() : new double[0];
      float[] floats = carrier == ElementType.FLOAT32 ? piece.toFloatArray() : new float[0];
      for (int i = 0; i < piece.count(); i++) {
        if (Double.isNaN(doubles.length > 0 ? doubles[i] : floats[i])) {
          return from + i;
        }
      }
    }
    return -1;
  }
}
