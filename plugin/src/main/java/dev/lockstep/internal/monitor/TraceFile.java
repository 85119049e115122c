package dev.lockstep.internal.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.internal.comm.RankSpec;
import dev.lockstep.internal.config.Warnings;
import dev.lockstep.internal.metrics.RankFacts;
import dev.lockstep.internal.metrics.TraceSpan;
import dev.lockstep.internal.util.Units;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A file in Chrome's trace format, which is whole after every addition. A rank is a process in it.
 * Its streams are threads, which show execution; what waits for its turn is an asynchronous event.
 * Not thread safe.
 */
final class TraceFile {
  /** More than a viewer opens. */
  static final long MAX_BYTES = 1L << 30;

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final byte[] END = "\n]\n".getBytes(UTF_8);

  private final Path path;
  private final long maxBytes;
  private final Map<String, Integer> processes = new HashMap<>();
  private final Set<List<Integer>> threads = new HashSet<>();
  private long length;
  private long spans;

  /** Times count from here, since a double has too few digits for the epoch's nanoseconds. */
  private final long origin;

  TraceFile(Path path, long originMillis, long maxBytes) {
    this.maxBytes = maxBytes;
    this.path = path;
    this.origin = originMillis * 1_000_000;
  }

  /** The first addition replaces what the file held. */
  void add(RankFacts rank, List<TraceSpan> added) throws IOException {
    if (path.toFile().length() != length + END.length) { // It was moved, or changed.
      length = 0;
      processes.clear();
      threads.clear();
    }
    if (length > maxBytes) {
      Warnings.once(
          "The trace in %s is full, at %s. Trace fewer jobs."
              .formatted(path, Units.size(maxBytes)));
      return;
    }
    List<ObjectNode> events = new ArrayList<>();
    String name = RankSpec.who(rank.rank(), rank.executor(), rank.host()) + " on " + rank.device();
    boolean isNew = !processes.containsKey(name);
    int process = processes.computeIfAbsent(name, unseen -> processes.size() + 1);
    if (isNew) {
      events.add(with(event("M", "process_name", process, 0), "name", name));
    }
    for (TraceSpan span : added) {
      int thread = span.stream() + 1;
      if (threads.add(List.of(process, thread))) {
        String stream = span.stream() == 0 ? "collectives" : "stream " + span.stream();
        events.add(
            with(event("M", "thread_name", process, thread), "name", "Execution: " + stream));
      }
      events.add(queueing("b", process, span, span.queued()));
      events.add(queueing("e", process, span, span.start()));
      ObjectNode execution =
          event("X", span.finished() ? span.name() : span.name() + " (unfinished)", process, thread)
              .put("cat", "execution")
              .put("ts", (span.start() - origin) / 1e3)
              .put("dur", (span.end() - span.start()) / 1e3);
      with(execution, "stage", rank.stage().replaceFirst("\\.\\d+$", ""));
      events.add(with(execution, "what", span.detail()));
      spans++;
    }
    append(events);
  }

  private ObjectNode queueing(String phase, int process, TraceSpan span, long time) {
    ObjectNode event =
        event(phase, "Queued", process, 0)
            .put("cat", "queueing")
            .put("id", spans)
            .put("ts", (time - origin) / 1e3);
    return phase.equals("b") ? with(event, "what", span.name()) : event;
  }

  private static ObjectNode event(String phase, String name, int process, int thread) {
    return JSON.createObjectNode()
        .put("ph", phase)
        .put("name", name)
        .put("pid", process)
        .put("tid", thread);
  }

  private static ObjectNode with(ObjectNode event, String argument, String value) {
    (event.has("args") ? (ObjectNode) event.get("args") : event.putObject("args"))
        .put(argument, value);
    return event;
  }

  private void append(List<ObjectNode> events) throws IOException {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    for (ObjectNode event : events) {
      text.write((length + text.size() == 0 ? "[\n" : ",\n").getBytes(UTF_8));
      text.write(JSON.writeValueAsBytes(event));
    }
    text.write(END);
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      file.setLength(length);
      file.seek(length);
      file.write(text.toByteArray());
    }
    length += text.size() - END.length;
  }
}
