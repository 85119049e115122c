package dev.lockstep.internal.rank;

import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.audit.Call;
import dev.lockstep.internal.backend.DeviceQueue;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * Packs many small allreduces into one for each type. NCCL's own groups would still make a round
 * between the ranks for each buffer.
 */
final class Fusion {
  /** Above this, two copies cost more than a call of its own. */
  private static final long PACKED_BYTES = 256 << 10;

  /** Each type's run starts where the device can use its widest loads. */
  private static final long ALIGNMENT = 16;

  private Fusion() {}

  static Request request(TaskDevice device, Team team, List<View> views, ReduceOp op) {
    checkApart(views);
    Map<ElementType, List<View>> small = new EnumMap<>(ElementType.class);
    List<Block> runs = new ArrayList<>();
    long bytes = 0;
    long layout = 0;
    for (View view : views) {
      layout = (layout * 31 + view.type().name().hashCode()) * 0x9e3779b97f4a7c15L + view.count();
      if (view.bytes() > PACKED_BYTES) {
        runs.add(new Block(view.start(), view.type(), view.count()));
      } else if (view.count() > 0) {
        small.computeIfAbsent(view.type(), type -> new ArrayList<>()).add(view);
        bytes += view.bytes();
      }
    }
    OwnedView packed = device.buffers().reserve(ElementType.INT8, bytes + small.size() * ALIGNMENT);
    Request.Detour detour = new Request.Detour(packed, new ArrayList<>(), new ArrayList<>());
    long at = packed.start();
    for (Map.Entry<ElementType, List<View>> alike : small.entrySet()) {
      Block run = pack(alike.getKey(), alike.getValue(), at, detour);
      runs.add(run);
      at = (at + run.bytes() + ALIGNMENT - 1) & -ALIGNMENT;
    }
    Call call =
        Call.collective(
            team.party(),
            "allReduceFused of %s buffers and %s elements (layout %x) by %s",
            List.of(views.size(), views.stream().mapToLong(View::count).sum(), layout, op));
    View[] unpacked =
        views.stream().filter(view -> view.bytes() > PACKED_BYTES).toArray(View[]::new);
    return new Request(
            team,
            device.windows().locate(call, team, unpacked),
            List.of(),
            views,
            operations ->
                runs.forEach(
                    run ->
                        operations.allReduce(
                            run.address(), run.address(), run.count(), run.type(), op)))
        .through(detour);
  }

  private static Block pack(ElementType type, List<View> views, long start, Request.Detour detour) {
    long at = start;
    for (View view : views) {
      detour.in().add(new DeviceQueue.Copy(at, view.start(), view.bytes()));
      detour.out().add(new DeviceQueue.Copy(view.start(), at, view.bytes()));
      at += view.bytes();
    }
    return new Block(start, type, (at - start) / type.bytes());
  }

  private static void checkApart(List<View> views) {
    List<View> sorted =
        views.stream()
            .filter(view -> view.count() > 0)
            .sorted(Comparator.comparingLong(View::start))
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
