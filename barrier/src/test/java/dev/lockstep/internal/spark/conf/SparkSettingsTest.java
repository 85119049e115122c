package dev.lockstep.internal.spark.conf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.OptionalInt;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;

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
}
