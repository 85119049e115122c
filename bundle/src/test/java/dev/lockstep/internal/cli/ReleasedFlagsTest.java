package dev.lockstep.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.compatibility.Releases;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The jar's commands against the command lines that the releases took. */
class ReleasedFlagsTest {
  private static final String STOPPED = "Lockstep has no option 'stopHere'";

  static List<String> commands() throws IOException {
    return Releases.lines("commands.txt");
  }

  @ParameterizedTest
  @MethodSource("commands")
  void aCommandLineIsStillAccepted(String line) {
    boolean asksForHelp = line.matches("(.* )?(-h|--help)");
    assertThat(Main.commandLine().parseArgs(line.split(" ")).unmatched()).isEmpty();
    if (asksForHelp) {
      assertThat(outputOf(line)).startsWith("Usage: lockstep");
    } else if (line.startsWith("bench")) {
      assertThat(checkValues(line)).startsWith(STOPPED);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bench --gone 1", "bench gone", "bench -d gone", "bench -b gone"})
  void theCheckReportsWhatIsNotAccepted(String line) {
    assertThat(checkValues(line)).contains("gone").doesNotContain(STOPPED);
  }

  /** The options are the last thing that bench checks, so a bad one stops it just before Spark. */
  private static String checkValues(String line) {
    return outputOf(line + " --option stopHere=1");
  }

  private static String outputOf(String line) {
    StringWriter output = new StringWriter();
    PrintWriter writer = new PrintWriter(output, true);
    Main.commandLine().setOut(writer).setErr(writer).execute(line.split(" "));
    return output.toString();
  }
}
