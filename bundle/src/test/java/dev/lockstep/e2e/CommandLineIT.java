package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag(Submission.FULL)
class CommandLineIT {
  @TempDir Path folder;

  @Test
  void benchPrintsNcclTestsColumnsAndWritesJson() throws Exception {
    Path json = folder.resolve("bench.json");
    String output =
        Command.run(
            folder.resolve("output"),
            List.of(
                ("bin/lockstep bench all_reduce all_gather -b 1K -e 1M -f 32 -n 3 -w 1 -d half -o"
                        + " avg -c 1 --json "
                        + json)
                    .split(" ")));
    assertThat(output)
        .containsPattern("size +count +type +redop +root +time +algbw +busbw +#wrong")
        .containsPattern("1048576 +524288 +half +avg +-1( +[\\d.]+){3} +0( +[\\d.]+){3} +0")
        .contains("Out of bounds values : 0 OK");
    JsonNode results = new ObjectMapper().readTree(json.toFile()).get("results");
    assertThat(results.findValuesAsText("count"))
        .containsExactly("512", "16384", "524288", "256", "8192", "262144");
    JsonNode gather = results.get(5).get("inPlace");
    assertThat(gather.get("busbwGBps").asDouble())
        .isCloseTo(1048576 / gather.get("timeUs").asDouble() / 1e3 / 2, within(1e-9));
  }

  @Test
  void theDoctorPassesAHealthyClusterWithoutGpus() throws Exception {
    assertThat(
            Command.run(
                folder.resolve("output"),
                List.of(
                    "bin/lockstep",
                    "doctor",
                    "--option",
                    "backend=cpu",
                    "--conf",
                    "spark.lockstep.limit.shareGpus=true")))
        .contains(
            "Executor 0 on",
            "Executor 1 on",
            "allreduce on 2 cpu rank(s) gave the right sums",
            "No faults.");
  }

  @ParameterizedTest
  @CsvSource({
    "spark.lockstep.timout=1s,Did you mean spark.lockstep.timeout",
    "spark.task.resource.gpu.amount=1,Remove spark.task.resource.gpu.amount",
    "spark.lockstep.libraryPath=/no/such/folder,Name the folders that hold libnccl.so.2"
  })
  void theDoctorFailsWithTheFix(String setting, String fix) {
    List<String> command =
        List.of(
            "bin/lockstep",
            "doctor",
            "--option",
            "backend=nccl",
            "--master",
            "local[2]",
            "--conf",
            "spark.ui.enabled=false",
            "--conf",
            setting);
    assertThatThrownBy(() -> Command.run(folder.resolve("output"), command))
        .hasMessageContainingAll("FAULT", fix, "1 fault(s)");
  }
}
