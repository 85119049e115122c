package dev.lockstep.internal.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.callcheck.Operation;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class RankMetricsTest {
  private final AtomicLong clock = new AtomicLong();
  private final RankMetrics metrics =
      new RankMetrics(
          new RankFacts("0.0.0", "0.0.0", 0, 2, "0", "a", "d", "cpu", "", ""), clock::get);

  @Test
  void aCallsTimeStartsWhenTheOneBeforeItEnds() {
    metrics.launched(1, Operation.ALL_REDUCE, 8, 100);
    metrics.launched(2, Operation.SEND, 16, 110);
    clock.set(150);
    metrics.reached(1);
    clock.set(180);
    metrics.reached(2);

    assertThat(operations())
        .isEqualTo(Map.of("allReduce", new Totals(1, 8, 50), "send", new Totals(1, 16, 30)));
  }

  @Test
  void callsThatAreSeenDoneTogetherShareTheTimeBySize() {
    metrics.launched(1, Operation.ALL_REDUCE, 299, 0);
    metrics.launched(2, Operation.SEND, 99, 0);
    metrics.launched(3, Operation.SEND, 99, 0);
    clock.set(1000);
    metrics.reached(2);

    assertThat(operations())
        .isEqualTo(Map.of("allReduce", new Totals(1, 299, 750), "send", new Totals(1, 99, 250)));
    assertThat(metrics.beginWaitIfPending()).isTrue();
  }

  @Test
  void aWaitShowsWhileItLastsAndIsReportedOnce() {
    metrics.beginWait();
    clock.set(2);
    metrics.beginWait();
    clock.set(5);
    assertThat(metrics.takeReport().orElseThrow().waitedNanos()).isEqualTo(5);
    clock.set(8);
    metrics.endWait();
    metrics.endWait();
    clock.set(20);
    assertThat(metrics.takeReport().orElseThrow().waitedNanos()).isEqualTo(3);
    assertThat(metrics.takeReport()).isEmpty();

    metrics.end(false);
    RankReport last = metrics.takeReport().orElseThrow();
    assertThat(last.waitedNanos()).isZero();
    assertThat(last.state()).isEqualTo(RankReport.State.FAILED);
  }

  private Map<String, Totals> operations() {
    return metrics.takeReport().orElseThrow().operations();
  }
}
