package dev.lockstep.internal.rocm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RocmSearchTest {
  @TempDir Path root;

  @Test
  void theFirstFolderWithHipDecidesTheOtherLibrariesVersions() throws IOException {
    write("opt/rocm/lib/libamdhip64.so.7", "");
    Path newer = write("opt/rocm/lib/libhipblas.so.3", "");
    write("six/lib/libamdhip64.so.6", "");
    Path older = write("six/lib/libhipblas.so.2", "");
    assertThat(new RocmSearch("", Map.of(), root).findBlas().file()).isEqualTo(newer);
    RocmSearch named = new RocmSearch("", Map.of("ROCM_PATH", root + "/six"), root);
    assertThat(named.findBlas().file()).isEqualTo(older);
    assertThatThrownBy(named::findCompiler)
        .hasMessageContainingAll("lacks libhiprtc.so.6", "with hipRTC", root + "/six/lib");
  }

  @Test
  void onlyGpusWithADeviceFileCountAndVariablesHideThem() throws IOException {
    for (int node = 0; node < 5; node++) {
      write(
          "sys/class/kfd/kfd/topology/nodes/%d/properties".formatted(node),
          "simd_count %d\ndrm_render_minor %d\n".formatted(node == 0 ? 0 : 1216, 127 + node));
      write("dev/dri/renderD" + (127 + node % 4), "");
    }
    assertThat(RocmSearch.countGpus(root, Map.of())).isEqualTo(3);
    assertThat(
            RocmSearch.countGpus(
                root, Map.of("ROCR_VISIBLE_DEVICES", "2, 0", "HIP_VISIBLE_DEVICES", "")))
        .isEqualTo(2);
    assertThat(
            RocmSearch.countGpus(
                root, Map.of("ROCR_VISIBLE_DEVICES", "2,0", "CUDA_VISIBLE_DEVICES", "1,2")))
        .isEqualTo(1);
    assertThat(RocmSearch.countGpus(root, Map.of("ROCR_VISIBLE_DEVICES", ""))).isZero();
    assertThat(RocmSearch.countGpus(root.resolve("dev"), Map.of())).isZero();
  }

  @Test
  void aProcessWithoutSignalChainingIsToldHowToGetIt() throws IOException {
    write("proc/self/maps", "7f00-7f01 r-xp 0 0 0 /jdk/lib/server/libjvm.so\n");
    assertThatThrownBy(new RocmSearch("", Map.of(), root)::checkSignalsAreChained)
        .hasMessageContainingAll(
            "LD_PRELOAD=" + System.getProperty("java.home") + "/lib/libjsig.so",
            "spark.executorEnv");
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    return Files.writeString(root.resolve(name), text);
  }
}
