package dev.lockstep.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.ElementType;
import dev.lockstep.LockstepException;
import dev.lockstep.ReduceOp;
import dev.lockstep.barrier.LockstepJob;
import dev.lockstep.testing.Eventually;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The tab, the metrics and the trace of real jobs. */
@SuppressWarnings("serial") // Its lambdas use its own members.
class MonitoringSuite {
  private static final String METRIC = "plugin.dev.lockstep.plugin.LockstepPlugin.";
  private final int count = App.defaultRanks();

  @Test
  void theTabAndTheMetricsCountCallsAndNameTheSlowRank() {
    App.job(count)
        .option("lazySetupChannels", "false") // For a communicator of its own.
        .foreach(
            (comm, rows) -> {
              Thread.sleep(comm.rank() == 1 ? 1000 : 0);
              for (int call = 0; call < 3; call++) {
                comm.allReduce(new double[1024], ReduceOp.SUM);
              }
            });

    Eventually.holds(
        () -> {
          String newest = tab().split("lockstep-communicator")[1];
          assertThat(newest)
              .contains(count + " rank(s)", "lazySetupChannels=false", "succeeded")
              .containsPattern(
                  "allReduce</td>\\s*<td>%d</td>\\s*<td>%d.0 KiB".formatted(3 * count, 24 * count));
          assertThat(newest.contains("The others wait for rank 1.")).isEqualTo(count > 1);
          assertThat(metric("allReduce.bytes")).isGreaterThanOrEqualTo(24 * 1024 * count);
        });
    assertThat(tab()).contains("Device memory").doesNotContainPattern("[A-Za-z0-9+/]{43}=");
  }

  @Test
  void theLastFailureIsShownAsText() {
    double before = metric("failures");

    assertThatThrownBy(
            () ->
                App.job(count)
                    .foreach(
                        (comm, rows) -> {
                          throw new IllegalStateException("<b>bold</b>");
                        }))
        .isInstanceOf(LockstepException.class);

    assertThat(tab()).contains("&lt;b&gt;bold&lt;/b&gt;").doesNotContain("<b>bold");
    assertThat(metric("failures")).isEqualTo(before + 1);
  }

  @Test
  void soIsThatOfAStageOfOnesOwn() {
    JavaRDD<Integer> lazy =
        App.job(1)
            .mapPartitions(
                (comm, rows) -> {
                  throw new IllegalStateException("the lazy form broke");
                });

    assertThatThrownBy(lazy::collect).hasMessageContaining("the lazy form broke");
    Eventually.holds(() -> assertThat(tab()).contains("the lazy form broke"));
  }

  @Test
  void aTraceIsWholeWhenItsJobReturnsAndTakesLaterJobs(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("trace.json"), "x".repeat(1 << 20));
    LockstepJob<Integer> job = App.job(count).option("trace", file.toString());

    job.foreach(
        (comm, rows) -> {
          comm.barrier();
          try (DeviceBuffer data = comm.device().allocate(ElementType.FLOAT32, 1 << 20)) {
            Thread.sleep(comm.rank() == comm.size() - 1 ? 1500 : 0);
            comm.allReduce(data, ReduceOp.SUM);
            comm.allReduce(data, ReduceOp.MAX);
          }
        });
    job.foreach((comm, rows) -> comm.broadcast(new int[1], 0));

    List<JsonNode> events = new ArrayList<>();
    new ObjectMapper().readTree(file.toFile()).forEach(events::add);
    List<JsonNode> ranks = named(events, "process_name");
    assertThat(ranks).hasSize(count);
    assertThat(named(events, "broadcast")).hasSize(count);
    for (JsonNode rank : ranks) {
      List<JsonNode> own =
          events.stream().filter(event -> event.get("pid").equals(rank.get("pid"))).toList();
      boolean isLate = rank.at("/args/name").asText().startsWith("Rank " + (count - 1));
      JsonNode barrier = named(own, "barrier").get(0);
      List<JsonNode> calls = named(own, "allReduce");
      assertThat(calls).hasSize(2);
      assertThat(calls.get(0).at("/args/what").asText())
          .isEqualTo("call 2, allReduce of 1048576 FLOAT32 by SUM");
      // The late rank starts late, and the others spend that time in the call.
      assertThat((isLate ? calls.get(0).get("ts").asDouble() : end(calls.get(0))) - end(barrier))
          .isGreaterThan(1e6);
      assertThat(calls.get(0).get("dur").asDouble()).isGreaterThan(isLate ? 0 : 1e6);
      assertThat(calls.get(1).get("ts").asDouble()).isGreaterThan(end(calls.get(0)) - 1);
      assertThat(named(own, "Queued"))
          .hasSize(2 * (int) own.stream().filter(event -> event.has("dur")).count());
    }
  }

  @Test
  void aFailedJobsTraceShowsWhereTheOtherRanksWere(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("trace.json");

    assertThatThrownBy(
            () ->
                App.job(count)
                    .option("trace", file.toString())
                    .foreach(
                        (comm, rows) -> {
                          comm.barrier();
                          if (comm.rank() == 0) {
                            Thread.sleep(500);
                            throw new IllegalStateException("broken");
                          }
                          comm.allReduce(new int[1], ReduceOp.SUM);
                        }))
        .hasMessageContaining("broken");

    List<String> names = new ObjectMapper().readTree(file.toFile()).findValuesAsText("name");
    assertThat(names).filteredOn("barrier"::equals).hasSize(count);
    assertThat(names).filteredOn("allReduce (unfinished)"::equals).hasSize(count - 1);
  }

  @Test
  void aTraceThatCannotBeWrittenIsRefusedBeforeTheJob() {
    assertThatThrownBy(
            () -> App.job(1).option("trace", "/no/such/folder/t.json").run(Probes::total))
        .hasMessageContainingAll("spark.lockstep.trace", "/no/such/folder/t.json", "cannot write");
  }

  private static List<JsonNode> named(List<JsonNode> events, String name) {
    return events.stream().filter(event -> event.get("name").asText().equals(name)).toList();
  }

  private static double end(JsonNode span) {
    return span.get("ts").asDouble() + span.get("dur").asDouble();
  }

  private static String tab() {
    return get("/lockstep/");
  }

  private static double metric(String name) {
    try {
      JsonNode gauges = new ObjectMapper().readTree(get("/metrics/json/")).get("gauges");
      return gauges
          .path(App.SPARK.sc().applicationId() + ".driver." + METRIC + name)
          .path("value")
          .asDouble(-1);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String get(String path) {
    String url = "http://127.0.0.1:" + App.SPARK.sc().ui().get().boundPort() + path;
    try (InputStream in = URI.create(url).toURL().openStream()) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
