package dev.lockstep.internal.collective;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.buffer.TaskBuffer;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.buffer.TaskView;
import dev.lockstep.internal.callcheck.Call;
import dev.lockstep.internal.callcheck.CallSignature;
import dev.lockstep.internal.comm.CommHandle;
import dev.lockstep.internal.device.MemoryRange;
import dev.lockstep.internal.launch.CollectiveOp;
import dev.lockstep.internal.spi.BackendStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * The builder of {@code allReduceFused}: it packs many small buffers into one allreduce for each
 * type. NCCL's own groups would still make a round between the ranks for each buffer.
 */
final class Fusion {
  /**
   * The largest buffer that is packed. Above it, two copies cost more than an allreduce of its own.
   */
  private static final long PACKED_BYTES = 256 << 10;

  /**
   * Each type's packed data starts at a multiple of this, so that the device can use its widest
   * loads.
   */
  private static final long ALIGNMENT = 16;

  private Fusion() {}

  static CollectiveOp fuse(
      TaskDevice device, CommHandle handle, List<TaskView> views, ReduceOp op) {
    checkApart(views);
    Map<ElementType, List<TaskView>> small = new EnumMap<>(ElementType.class);
    List<MemoryRange> runs = new ArrayList<>();
    long bytes = 0;
    long layout = 0;
    for (TaskView view : views) {
      layout = (layout * 31 + view.type().name().hashCode()) * 0x9e3779b97f4a7c15L + view.count();
      if (view.bytes() > PACKED_BYTES) {
        runs.add(new MemoryRange(view.start(), view.type(), view.count()));
      } else if (view.count() > 0) {
        small.computeIfAbsent(view.type(), type -> new ArrayList<>()).add(view);
        bytes += view.bytes();
      }
    }
    TaskBuffer packed =
        device.allocator().reserve(ElementType.INT8, bytes + small.size() * ALIGNMENT);
    CollectiveOp.ScratchCopy scratch =
        new CollectiveOp.ScratchCopy(packed, new ArrayList<>(), new ArrayList<>());
    long at = packed.start();
    for (Map.Entry<ElementType, List<TaskView>> alike : small.entrySet()) {
      MemoryRange run = pack(alike.getKey(), alike.getValue(), at, scratch);
      runs.add(run);
      at = (at + run.bytes() + ALIGNMENT - 1) & -ALIGNMENT;
    }
    Call call =
        Call.collective(
            handle.rankSet(),
            CallSignature.ofFused(
                views.stream().mapToLong(TaskView::count).sum(),
                op,
                new CallSignature.FusedLayout(views.size(), layout)));
    TaskView[] unpacked =
        views.stream().filter(view -> view.bytes() > PACKED_BYTES).toArray(TaskView[]::new);
    return new CollectiveOp(
            handle,
            device.windows().locate(call, handle, unpacked),
            List.of(),
            views,
            primitives ->
                runs.forEach(
                    run ->
                        primitives.allReduce(
                            run.address(), run.address(), run.count(), run.type(), op)))
        .withScratch(scratch);
  }

  private static MemoryRange pack(
      ElementType type, List<TaskView> views, long start, CollectiveOp.ScratchCopy scratch) {
    long at = start;
    for (TaskView view : views) {
      scratch.in().add(new BackendStream.Copy(at, view.start(), view.bytes()));
      scratch.out().add(new BackendStream.Copy(view.start(), at, view.bytes()));
      at += view.bytes();
    }
    return new MemoryRange(start, type, (at - start) / type.bytes());
  }

  private static void checkApart(List<TaskView> views) {
    List<TaskView> sorted =
        views.stream()
            .filter(view -> view.count() > 0)
            .sorted(Comparator.comparingLong(TaskView::start))
            .toList();
    for (int i = 1; i < sorted.size(); i++) {
      if (sorted.get(i - 1).overlaps(sorted.get(i))) {
        throw new IllegalArgumentException(
            "The buffers at %d and %d in the list of allReduceFused overlap. List each element once."
                .formatted(views.indexOf(sorted.get(i - 1)), views.lastIndexOf(sorted.get(i))));
      }
    }
  }
}
