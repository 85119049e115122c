package dev.lockstep.internal.monitor;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.internal.metrics.Totals;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that the tab shows, with the newest of each list first. Event logs hold it as JSON, so later
 * versions may add fields, but must keep these. It holds no markup, since whoever can write a log
 * could then run scripts in the history server's pages.
 */
record Snapshot(
    @Nullable Failure lastFailure,
    Jobs jobs,
    List<Fit> fits,
    List<Operation> operations,
    List<Executor> executors,
    List<Communicator> communicators) {
  private static final ObjectMapper JSON =
      new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

  record Failure(String time, String message) {}

  /** {@code attempts} counts by backend, and {@code retries} by cause. */
  record Jobs(
      Map<String, Long> attempts, long queueNanos, long failures, Map<String, Long> retries) {}

  record Fit(
      String estimator, String stage, String state, int iteration, int maxIter, double loss) {}

  record Operation(String name, long calls, long bytes, long nanos) {
    static List<Operation> of(Map<String, Totals> byName) {
      return byName.entrySet().stream()
          .map(
              named ->
                  new Operation(
                      named.getKey(),
                      named.getValue().calls(),
                      named.getValue().bytes(),
                      named.getValue().nanos()))
          .toList();
    }
  }

  record Executor(String id, long resident, long spilled, List<Device> devices) {}

  record Device(String name, long allocated, long peak, long total) {}

  /** {@code built} and {@code stage} are the first and the latest stage that used it. */
  record Communicator(
      String built,
      String stage,
      int size,
      String library,
      String state,
      String options,
      List<String> splits,
      List<Rank> ranks,
      List<Operation> operations) {}

  record Rank(
      int rank, String executor, String host, String device, long waitedNanos, boolean straggler) {}

  static Snapshot parse(String json) throws JsonProcessingException {
    return JSON.readValue(json, Snapshot.class);
  }

  String toJson() {
    return JSON.valueToTree(this).toString();
  }
}
