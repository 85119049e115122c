package dev.lockstep.internal.spark;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;

class SparkSettingsTest {
  @Test
  void dynamicAllocationIsRefusedWhereItTakesEffect() {
    String key = "spark.dynamicAllocation.enabled";
    assertThatThrownBy(settings("yarn", key, "true")::checkBarrierStagesRun)
        .hasMessageContaining(key + "=false");
    assertThatCode(settings("local[2]", key, "true")::checkBarrierStagesRun)
        .doesNotThrowAnyException();
  }

  @Test
  void aTaskGpuIsRefusedWhereSparkWouldNeverScheduleIt() {
    assertThatThrownBy(settings("local[2]", SparkSettings.TASK_GPUS, "1")::checkBarrierStagesRun)
        .hasMessageContaining("Remove " + SparkSettings.TASK_GPUS);
    assertThatCode(
            settings("local-cluster[2,1,1024]", SparkSettings.TASK_GPUS, "1")
                ::checkBarrierStagesRun)
        .doesNotThrowAnyException();
  }

  private static SparkSettings settings(String master, String key, String value) {
    return new SparkSettings(new SparkConf(false).setMaster(master).set(key, value));
  }
}
