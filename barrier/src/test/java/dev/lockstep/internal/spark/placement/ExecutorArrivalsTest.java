package dev.lockstep.internal.spark.placement;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.spark.conf.SparkSettings;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExecutorArrivalsTest {
  private final AtomicLong now = new AtomicLong();

  @Test
  void aKnownNumberIsWaitedForButNotForEver() {
    ExecutorArrivals arrivals = new ExecutorArrivals(now::get);
    OptionalInt expected = OptionalInt.of(2);
    now.set(ExecutorArrivals.KNOWN_GAP.toMillis() - 1);
    assertThat(arrivals.isSettled(addedAt(0), expected)).isFalse();
    now.incrementAndGet();
    assertThat(arrivals.isSettled(addedAt(0), expected)).isTrue();
    assertThat(ExecutorArrivals.isComplete(addedAt(0), expected)).isFalse();
    assertThat(arrivals.isSettled(addedAt(0, now.get()), expected)).isTrue();
  }

  @Test
  void anUnknownNumberIsSettledOnceNoneHasComeOrGoneForAWhile() {
    ExecutorArrivals arrivals = new ExecutorArrivals(now::get);
    OptionalInt expected = OptionalInt.empty();
    now.set(100_000);
    assertThat(arrivals.isSettled(addedAt(), expected)).isFalse();
    assertThat(arrivals.isSettled(addedAt(0, 99_000), expected)).isFalse();
    now.addAndGet(ExecutorArrivals.UNKNOWN_GAP.toMillis());
    assertThat(arrivals.isSettled(addedAt(0, 99_000), expected)).isTrue();
    assertThat(arrivals.isSettled(addedAt(0), expected)).isFalse();
  }

  @Test
  void aDemandThatWasNotMetIsWaitedForOnce() {
    ExecutorArrivals arrivals = new ExecutorArrivals(now::get);
    now.set(100_000);
    arrivals.noteDemand(8);
    assertThat(arrivals.isSettled(addedAt(0), OptionalInt.of(8))).isFalse();
    now.addAndGet(ExecutorArrivals.KNOWN_GAP.toMillis());
    arrivals.noteDemand(8);
    assertThat(arrivals.isSettled(addedAt(0), OptionalInt.of(8))).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "local[4]||1",
        "local-cluster[3,2,1024]||3",
        "local-cluster[3,2,1024]|spark.executor.cores=1|",
        "spark://127.0.0.1:7077||",
        "spark://127.0.0.1:7077|spark.executor.cores=4 spark.cores.max=13|3",
        "yarn|spark.executor.instances=5|5",
        "yarn||"
      })
  void theConfTellsHowManyToExpect(String master, String settings, Integer expected) {
    SparkConf conf = new SparkConf(false).setMaster(master);
    for (String setting : settings == null ? new String[0] : settings.split(" ")) {
      conf.set(setting.split("=")[0], setting.split("=")[1]);
    }
    assertThat(new SparkSettings(conf).expectedExecutors())
        .isEqualTo(expected == null ? OptionalInt.empty() : OptionalInt.of(expected));
  }

  private static List<LiveExecutor> addedAt(long... times) {
    return LongStream.of(times)
        .mapToObj(time -> new LiveExecutor("e" + time, "a", 1, 1, List.of(), time))
        .toList();
  }
}
