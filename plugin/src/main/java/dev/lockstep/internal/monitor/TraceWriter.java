package dev.lockstep.internal.monitor;

import dev.lockstep.internal.config.Warnings;
import dev.lockstep.internal.metrics.RankReport;
import dev.lockstep.internal.util.Threads;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Writes traces on a thread of its own. The one thread of the driver's endpoint also lets ranks
 * meet, and must not wait for a disk. Thread safe.
 */
final class TraceWriter {
  private static final int MAX_QUEUED_REPORTS = 4096;
  private static final int MAX_FILES = 100;
  private static final Duration FLUSH_LIMIT = Duration.ofSeconds(30);

  private final long startMillis;
  private final ExecutorService thread =
      new ThreadPoolExecutor(
          0,
          1,
          1,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(MAX_QUEUED_REPORTS),
          body -> Threads.create("trace", body),
          (dropped, executor) -> Warnings.once("The trace has gaps, since its disk is too slow."));

  /** That thread's own, with the least recently used first. */
  private final Map<Path, TraceFile> files = new LinkedHashMap<>(16, 0.75f, true);

  TraceWriter(long startMillis) {
    this.startMillis = startMillis;
  }

  void add(RankReport report) {
    thread.execute(() -> write(report));
  }

  /** Waits for what was added so far. */
  void flush() {
    CompletableFuture.runAsync(() -> {}, thread)
        .completeOnTimeout(null, FLUSH_LIMIT.toSeconds(), TimeUnit.SECONDS)
        .join();
  }

  private void write(RankReport report) {
    String name = report.facts().traceFile();
    try {
      Path path = Path.of(name).toAbsolutePath().normalize();
      files
          .computeIfAbsent(path, unseen -> new TraceFile(path, startMillis, TraceFile.MAX_BYTES))
          .add(report.facts(), report.spans());
    } catch (IOException | InvalidPathException e) {
      Warnings.once("Cannot write the trace to %s: %s".formatted(name, e));
    }
    History.trim(files.keySet(), MAX_FILES);
  }
}
