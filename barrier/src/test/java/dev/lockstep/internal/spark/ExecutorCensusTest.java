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
    ExecutorCensus census = new ExecutorCensus(OptionalInt.of(2), now::get);
    now.set(ExecutorCensus.KNOWN_GAP.toMillis() - 1);
    assertThat(census.isSettled(addedAt(0))).isFalse();
    now.incrementAndGet();
    assertThat(census.isSettled(addedAt(0))).isTrue();
    assertThat(census.isComplete(addedAt(0))).isFalse();
    assertThat(census.isSettled(addedAt(0, now.get()))).isTrue();
  }

  @Test
  void anUnknownNumberIsSettledOnceNoneHasComeOrGoneForAWhile() {
    ExecutorCensus census = new ExecutorCensus(OptionalInt.empty(), now::get);
    now.set(100_000);
    assertThat(census.isSettled(addedAt())).isFalse();
    assertThat(census.isSettled(addedAt(0, 99_000))).isFalse();
    now.addAndGet(ExecutorCensus.UNKNOWN_GAP.toMillis());
    assertThat(census.isSettled(addedAt(0, 99_000))).isTrue();
    assertThat(census.isSettled(addedAt(0))).isFalse();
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
        .mapToObj(time -> new LiveExecutor("e" + time, "a", 1, List.of(), time))
        .toList();
  }
}
