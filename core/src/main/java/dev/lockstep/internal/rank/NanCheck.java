package dev.lockstep.internal.rank;

import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.LockstepException;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.Setting;
import java.util.List;
import java.util.Set;

/** What {@link Setting#CHECK_NAN} does. It reads the buffers back, so each call then blocks. */
final class NanCheck {
  private static final int PIECE = 1 << 18;

  /** Those by which one rank's NaN becomes everyone's. */
  private static final Set<ReduceOp> SPREADING =
      Set.of(ReduceOp.SUM, ReduceOp.PRODUCT, ReduceOp.AVERAGE);

  private NanCheck() {}

  /** Finds the rank that is to blame, which the result would no longer show. */
  static void before(TaskDevice device, Request request, Object call) {
    if (request.call().values().stream().anyMatch(SPREADING::contains)) {
      scan(device, request.reads().isEmpty() ? request.writes() : request.reads(), "input", call);
    }
  }

  static void after(TaskDevice device, Request request, Object call) {
    scan(device, request.writes(), "result", call);
  }

  private static void scan(TaskDevice device, List<View> views, String role, Object call) {
    Session session = device.session();
    for (int i = 0; i < views.size(); i++) {
      long index = firstNan(device, views.get(i));
      if (index >= 0) {
        throw session.fail(
            new LockstepException(
                "%s has NaN at element %d of %s %s of %s (%s). Look for a division by zero or an overflow before that call."
                    .formatted(
                        session.spec().who(),
                        index,
                        views.size() > 1 ? "buffer " + i + " in its" : "its",
                        role,
                        call,
                        Setting.CHECK_NAN)));
      }
    }
  }

  private static long firstNan(TaskDevice device, View view) {
    ElementType carrier = HeapArray.carrierOf(view.type());
    if (carrier != ElementType.FLOAT32 && carrier != ElementType.FLOAT64) {
      return -1;
    }
    // Through an alias, since the call's own claim keeps readers out, and its buffer may be closed.
    Block block = new Block(view.start(), view.type(), view.count());
    Allocation.Owner owner = view.isSpilled() ? Allocation.Owner.SPILL : Allocation.Owner.LENDER;
    View alias = new View(new Allocation(device, block, owner), block);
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
