package dev.lockstep.internal.observe;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.ElementType;
import dev.lockstep.internal.audit.Call;
import dev.lockstep.internal.audit.Party;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class MeterTest {
  private static final Party ALL = new Party("", List.of(0, 1));
  private static final Call REDUCE = Call.collective(ALL, "allReduce of %s", List.of(1));
  private static final Call SEND = Call.transfer(ALL, Call.Kind.SEND, 1, 1, ElementType.INT8);

  private final AtomicLong clock = new AtomicLong();
  private final Meter meter =
      new Meter(new RankFacts("0.0.0", "0.0.0", 0, 2, "0", "a", "d", "cpu", "", ""), clock::get);

  @Test
  void aCallsTimeStartsWhenTheOneBeforeItEnds() {
    meter.launched(1, REDUCE, 8, 100);
    meter.launched(2, SEND, 16, 110);
    clock.set(150);
    meter.reached(1);
    clock.set(180);
    meter.reached(2);

    assertThat(operations())
        .isEqualTo(Map.of("allReduce", new Totals(1, 8, 50), "send", new Totals(1, 16, 30)));
  }

  @Test
  void callsThatAreSeenDoneTogetherShareTheTimeBySize() {
    meter.launched(1, REDUCE, 299, 0);
    meter.launched(2, SEND, 99, 0);
    meter.launched(3, SEND, 99, 0);
    clock.set(1000);
    meter.reached(2);

    assertThat(operations())
        .isEqualTo(Map.of("allReduce", new Totals(1, 299, 750), "send", new Totals(1, 99, 250)));
    assertThat(meter.beginWaitIfPending()).isTrue();
  }

  @Test
  void aWaitShowsWhileItLastsAndIsReportedOnce() {
    meter.beginWait();
    clock.set(2);
    meter.beginWait();
    clock.set(5);
    assertThat(meter.takeReport().orElseThrow().waitedNanos()).isEqualTo(5);
    clock.set(8);
    meter.endWait();
    meter.endWait();
    clock.set(20);
    assertThat(meter.takeReport().orElseThrow().waitedNanos()).isEqualTo(3);
    assertThat(meter.takeReport()).isEmpty();

    meter.end(false);
    RankReport last = meter.takeReport().orElseThrow();
    assertThat(last.waitedNanos()).isZero();
    assertThat(last.state()).isEqualTo(RankReport.State.FAILED);
  }

  private Map<String, Totals> operations() {
    return meter.takeReport().orElseThrow().operations();
  }
}
