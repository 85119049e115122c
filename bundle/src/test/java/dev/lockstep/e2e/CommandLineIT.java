package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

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
}
