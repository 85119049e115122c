package dev.lockstep.internal.task;

import dev.lockstep.internal.callcheck.NumberedCall;
import dev.lockstep.internal.config.Warnings;
import dev.lockstep.internal.device.TrackedStream;
import dev.lockstep.internal.metrics.RankMetrics;
import dev.lockstep.internal.metrics.TraceSpan;
import dev.lockstep.internal.spi.DeviceTimer;
import dev.lockstep.internal.util.Cleanup;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The recorder of a task's trace: it times each operation on the device and adds a span to the
 * metrics. The device's lock guards it.
 */
public final class Tracer {
  /** The most spans of one task, which make about 40 MB of the trace file. */
  static final int MAX_SPANS = 100_000;

  private final DeviceTimer timer;
  private final RankMetrics metrics;
  private final long epochLead =
      Instant.EPOCH.until(Instant.now(), ChronoUnit.NANOS) - System.nanoTime();
  private final Map<TrackedStream, Integer> streams = new HashMap<>();

  /** The unfinished spans, by the number of their stream in the trace. */
  private final Map<Integer, Deque<OpenSpan>> open = new TreeMap<>();

  private int spans;

  private static final class OpenSpan {
    final int stream;
    final String name;
    final String detail;
    final long queued;
    final DeviceTimer.Stamp start;
    DeviceTimer.@Nullable Stamp end;

    OpenSpan(int stream, String name, String detail, long queued, DeviceTimer.Stamp start) {
      this.stream = stream;
      this.name = name;
      this.detail = detail;
      this.queued = queued;
      this.start = start;
    }
  }

  Tracer(DeviceTimer timer, RankMetrics metrics, TrackedStream main) {
    this.timer = timer;
    this.metrics = metrics;
    streams.put(main, 0);
  }

  /** Runs the step that queues an operation, between two time stamps. */
  public void trace(TrackedStream tracked, Object what, Runnable step) {
    collect();
    String detail = what.toString();
    String name =
        what instanceof NumberedCall numbered ? numbered.call().operation().methodName() : detail;
    long queued = System.nanoTime();
    DeviceTimer.Stamp start = hasRoom() ? timer.stamp(tracked.backendStream()) : null;
    if (start == null) {
      timer.inRange(detail, step);
      return;
    }
    int stream = streams.computeIfAbsent(tracked, unseen -> streams.size());
    OpenSpan span = new OpenSpan(stream, name, detail, queued, start);
    spans++;
    open.computeIfAbsent(stream, idle -> new ArrayDeque<>()).add(span);
    timer.inRange(detail, step);
    span.end = timer.stamp(tracked.backendStream());
  }

  /** Adds the spans of finished operations to the metrics. */
  void collect() {
    open.values().forEach(this::collect);
    open.values().removeIf(Deque::isEmpty);
  }

  private void collect(Deque<OpenSpan> stream) {
    while (!stream.isEmpty()) {
      OpenSpan span = stream.element();
      if (span.end == null) {
        stream.remove(); // Its launch was refused.
      } else if (span.end.poll().isPresent()) {
        record(stream.remove(), span.end.poll().getAsLong(), true);
      } else {
        return;
      }
    }
  }

  /**
   * Ends the trace. After a failure the open spans are recorded as unfinished, to show where the
   * rank was stuck. They are not polled again, since the abort makes them all look finished.
   */
  void close(boolean succeeded) {
    Cleanup.all(
        () -> {
          if (succeeded) {
            collect();
          }
          long now = System.nanoTime();
          open.values().forEach(stream -> stream.forEach(span -> record(span, now, false)));
        },
        timer::close);
  }

  private boolean hasRoom() {
    if (spans == MAX_SPANS) {
      spans++;
      Warnings.once(
          "The trace has only the first %d operations of a task. Trace a shorter job."
              .formatted(MAX_SPANS));
    }
    return spans < MAX_SPANS;
  }

  /**
   * Records a span. Its times are clamped into order, since the device's clock drifts from the
   * host's.
   */
  private void record(OpenSpan span, long end, boolean finished) {
    long start = Math.max(span.queued, span.start.poll().orElse(end));
    metrics.traced(
        new TraceSpan(
            span.stream,
            span.name,
            span.detail,
            span.queued + epochLead,
            start + epochLead,
            Math.max(start, end) + epochLead,
            finished));
  }
}
