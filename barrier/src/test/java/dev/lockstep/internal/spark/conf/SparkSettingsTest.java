package dev.lockstep.internal.spark.conf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.internal.config.Encryption;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import java.util.List;
import java.util.OptionalInt;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import scala.Tuple2;

class SparkSettingsTest {
  @Test
  void dynamicAllocationAsksForAnExecutorForEachRankOrItsGpus() {
    SparkSettings settings = settings("yarn", SparkSettings.EXECUTOR_GPUS, "2");
    settings
        .conf()
        .set("spark.dynamicAllocation.maxExecutors", "4")
        .set("spark.dynamicAllocation.minExecutors", "2");
    assertThat(settings.executorsFor(OptionalInt.of(5), true)).isEqualTo(3);
    assertThat(settings.executorsFor(OptionalInt.of(5), false)).isEqualTo(4);
    assertThat(settings.executorsFor(OptionalInt.empty(), true)).isEqualTo(2);
  }

  @Test
  void aTaskGpuIsRefusedWhereSparkWouldNeverScheduleIt() {
    assertThatThrownBy(settings("local[2]", SparkSettings.TASK_GPUS, "1")::checkTasksGetGpus)
        .hasMessageContaining("Remove " + SparkSettings.TASK_GPUS);
    assertThatCode(
            settings("local-cluster[2,1,1024]", SparkSettings.TASK_GPUS, "1")::checkTasksGetGpus)
        .doesNotThrowAnyException();
  }

  private static SparkSettings settings(String master, String key, String value) {
    return new SparkSettings(new SparkConf(false).setMaster(master).set(key, value));
  }

  @Test
  void limitsComeOnlyFromTheApplication() {
    SparkSettings settings =
        new SparkSettings(new SparkConf(false).set("spark.lockstep.limit.timeout", "1m"));
    Options session =
        SparkSettings.options(
            List.of(
                    new Tuple2<>("spark.lockstep.limit.timeout", "1h"),
                    new Tuple2<>("spark.lockstep.timeout", "1h"))
                .iterator());

    assertThat(settings.options().get(Setting.TIMEOUT)).hasMinutes(1);
    assertThatThrownBy(() -> settings.limits().apply(session)).hasMessageContaining("at most '1m'");
  }

  @Test
  void aYarnContainerHasTheHeapAndItsOverhead() {
    SparkConf conf = new SparkConf(false).setMaster("yarn").set("spark.executor.memory", "1000g");
    assertThat(new SparkSettings(conf).yarnContainerBytes()).hasValue(1100L << 30);
    conf.set("spark.executor.memoryOverhead", "2048")
        .set("spark.memory.offHeap.enabled", "true")
        .set("spark.memory.offHeap.size", "3g");
    assertThat(new SparkSettings(conf).yarnContainerBytes()).hasValue(1005L << 30);
    assertThat(new SparkSettings(conf.setMaster("local")).yarnContainerBytes()).isEmpty();
  }

  @Test
  void aSwitchThatSpark3IgnoresIsNoEncryption() {
    SparkConf conf = new SparkConf(false).set(Encryption.RPC_SSL, "true");
    assertThat(Encryption.isOn(new SparkSettings(conf)::get)).isFalse();
    conf.set("spark.network.crypto.enabled", "true");
    assertThat(Encryption.isOn(new SparkSettings(conf)::get)).isTrue();
  }
}
