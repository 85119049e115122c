package dev.lockstep.internal.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceStream;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.cuda.FakeHost;
import dev.lockstep.internal.metrics.RankMetrics;
import dev.lockstep.internal.metrics.TraceSpan;
import dev.lockstep.testing.LocalRanks;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

@SuppressWarnings("serial") // Its lambda uses its own members.
class TracingTest {
  private final FakeHost host = new FakeHost();

  @Test
  void withoutTheOptionNothingIsTimedOrMarked() {
    assertThat(spans(Map.of())).isEmpty();
    assertThat(host.calls()).doesNotContainKeys("cuTimingEventCreate", "cuEventElapsedTime");
    assertThat(host.ranges).isEmpty();
  }

  @Test
  void eachOperationHasASpanOnItsStreamAndARange() {
    List<TraceSpan> spans = spans(Map.of("trace", "trace.json"));

    assertThat(spans)
        .map(span -> span.stream() + " " + span.name())
        .containsExactlyInAnyOrder("0 upload", "1 the kernel store", "0 allReduce", "0 download");
    assertThat(spans).allMatch(TraceSpan::finished);
    Map<String, TraceSpan> byName =
        spans.stream().collect(Collectors.toMap(TraceSpan::name, span -> span));
    assertThat(byName.get("allReduce").start())
        .isGreaterThanOrEqualTo(byName.get("the kernel store").end());
    assertThat(host.ranges).contains("call 1, allReduce of 1 INT32 by SUM").hasSize(4);
  }

  private List<TraceSpan> spans(Map<String, String> options) {
    List<RankMetrics> allMetrics;
    try (LocalRanks ranks = host.ranks(1)) {
      ranks.check(options, TracingTest::job);
      allMetrics = ranks.allMetrics();
    }
    assertThat(host.openResources()).isEmpty();
    assertThat(host.misuses).isEmpty();
    return allMetrics.get(0).takeReport().orElseThrow().spans();
  }

  static void job(Communicator comm) {
    try (DeviceBuffer data = comm.device().upload(new int[1]);
        DeviceStream side = comm.device().newStream()) {
      comm.device().compile("", "store").onStream(side).launch(data, 7);
      comm.allReduce(data, ReduceOp.SUM);
      assertThat(data.toIntArray()).containsExactly(8);
    }
  }
}
