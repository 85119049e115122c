package dev.lockstep.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.internal.metrics.RankFacts;
import dev.lockstep.internal.metrics.TraceSpan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TraceFileTest {
  private static final RankFacts RANK =
      new RankFacts("0.0.0", "0.0.0", 0, 1, "e", "h", "d", "cpu", "", "t");
  private static final List<TraceSpan> SPAN =
      List.of(new TraceSpan(0, "a \"name\"", "", 1000, 3000, 7000, true));

  @TempDir Path folder;

  @Test
  void aFileThatWasMovedAwayStartsAfresh() throws IOException {
    Path path = folder.resolve("t.json");
    TraceFile trace = new TraceFile(path, 0, 1 << 20);
    trace.add(RANK, SPAN);
    Path first = Files.move(path, folder.resolve("first.json"));

    trace.add(RANK, SPAN);

    assertThat(read(path).findValuesAsText("name"))
        .isEqualTo(read(first).findValuesAsText("name"))
        .contains("a \"name\"");
    assertThat(read(path).findValuesAsText("ts")).containsExactly("1.0", "3.0", "3.0");
    assertThat(read(path).findValuesAsText("dur")).containsExactly("4.0");
  }

  @Test
  void aFullFileTakesNoMoreAndStaysWhole() throws IOException {
    Path path = folder.resolve("t.json");
    TraceFile trace = new TraceFile(path, 0, 2000);
    for (int i = 0; i < 100; i++) {
      trace.add(RANK, SPAN);
    }

    assertThat(Files.size(path)).isBetween(2000L, 3000L);
    assertThat(read(path).findValues("dur")).hasSizeGreaterThan(2);
  }

  private static JsonNode read(Path file) throws IOException {
    return new ObjectMapper().readTree(file.toFile());
  }
}
