package dev.lockstep.internal.launch;

import dev.lockstep.internal.comm.CommHandle;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.metrics.RankMetrics;
import java.util.HashSet;
import java.util.Set;

/** The counter of launched calls, for a task's metrics. The device's lock guards it. */
final class CallMeter {
  private final RankMetrics metrics;

  /** The splits that the metrics have been told of. */
  private final Set<CommHandle> usedSplits = new HashSet<>();

  CallMeter(RankMetrics metrics) {
    this.metrics = metrics;
  }

  void count(CallBatch batch, TrackedStream.Point point, long since) {
    for (CollectiveOp op : batch.ops()) {
      count(op, point, since);
    }
  }

  /** Adds a call that was launched at the time {@code since}. */
  void count(CollectiveOp collective, TrackedStream.Point point, long since) {
    metrics.launched(point.sequence(), collective.call().operation(), collective.bytes(), since);
    CommHandle handle = collective.handle();
    if (!handle.rankSet().id().isEmpty() && usedSplits.add(handle)) {
      metrics.usesSplit(
          "ranks %s %s"
              .formatted(
                  handle.rankSet().members(), handle.options().communicatorKey().replace("{}", ""))
              .strip());
    }
  }
}
