package dev.lockstep.internal.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExecutorCensusTest {
  private final AtomicLong now = new AtomicLong();

  @Test
  void aKnownNumberIsWaitedForButNotForEver() {
    ExecutorCensus census = new ExecutorCensus(now::get);
    OptionalInt expected = OptionalInt.of(2);
    now.set(ExecutorCensus.KNOWN_GAP.toMillis() - 1);
    assertThat(census.isSettled(addedAt(0), expected)).isFalse();
    now.incrementAndGet();
    assertThat(census.isSettled(addedAt(0), expected)).isTrue();
    assertThat(ExecutorCensus.isComplete(addedAt(0), expected)).isFalse();
    assertThat(census.isSettled(addedAt(0, now.get()), expected)).isTrue();
  }

  @Test
  void anUnknownNumberIsSettledOnceNoneHasComeOrGoneForAWhile() {
    ExecutorCensus census = new ExecutorCensus(now::get);
    OptionalInt expected = OptionalInt.empty();
    now.set(100_000);
    assertThat(census.isSettled(addedAt(), expected)).isFalse();
    assertThat(census.isSettled(addedAt(0, 99_000), expected)).isFalse();
    now.addAndGet(ExecutorCensus.UNKNOWN_GAP.toMillis());
    assertThat(census.isSettled(addedAt(0, 99_000), expected)).isTrue();
    assertThat(census.isSettled(addedAt(0), expected)).isFalse();
  }

  @Test
  void aDemandThatWasNotMetIsWaitedForOnce() {
    ExecutorCensus census = new ExecutorCensus(now::get);
    now.set(100_000);
    census.noteDemand(8);
    assertThat(census.isSettled(addedAt(0), OptionalInt.of(8))).isFalse();
    now.addAndGet(ExecutorCensus.KNOWN_GAP.toMillis());
    census.noteDemand(8);
    assertThat(census.isSettled(addedAt(0), OptionalInt.of(8))).isTrue();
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
