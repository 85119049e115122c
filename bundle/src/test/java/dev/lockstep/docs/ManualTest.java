package dev.lockstep.docs;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.gpu.api.ConfigField;
import dev.lockstep.internal.gpu.api.NcclConfig;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.ClassVisitor;
import org.apache.xbean.asm9.MethodVisitor;
import org.apache.xbean.asm9.Opcodes;
import org.junit.jupiter.api.Test;

/** Checks that the manual agrees with the code's settings and messages. */
class ManualTest {
  private static final Path ROOT = Path.of("..").toAbsolutePath().normalize();
  private static final Path OPTIONS = ROOT.resolve("docs/options.md");

  @Test
  void theManualHasTheTablesAsTheyAre() throws IOException {
    String common =
        Setting.COMMON.stream()
            .map(
                setting -> row(code(setting.key()), code(setting.defaultText()), setting.meaning()))
            .collect(Collectors.joining());
    String nccl =
        Arrays.stream(ConfigField.values())
            .map(
                field ->
                    row(
                        code(field.setting().key()),
                        NcclConfig.versionText(field.since()).replaceAll("\\.0$", ""),
                        code(field.variable()),
                        field.setting().meaning()))
            .collect(Collectors.joining());
    String manual = Files.readString(OPTIONS);
    String current =
        withRows(withRows(manual, "| Key | Default |", common), "| Key | Since |", nccl);
    if (Boolean.getBoolean("updateManual")) {
      Files.writeString(OPTIONS, current);
    } else {
      assertThat(manual)
          .as(
              "Run mvn test -Dtest=ManualTest -DupdateManual"
                  + " -Dsurefire.failIfNoSpecifiedTests=false")
          .isEqualTo(current);
    }
  }

  @Test
  void theTableHasEveryFieldOfTheStruct() throws IOException {
    // By its bytes, since loading the class needs CUDA.
    InputStream struct =
        getClass().getResourceAsStream("/org/bytedeco/cuda/nccl/ncclConfig_t.class");
    List<String> fields = new ArrayList<>();
    new ClassReader(struct)
        .accept(
            new ClassVisitor(Opcodes.ASM9) {
              @Override
              public MethodVisitor visitMethod(
                  int access, String name, String type, String signature, String[] thrown) {
                if ((access & Opcodes.ACC_NATIVE) != 0
                    && type.endsWith("ncclConfig_t;")
                    && !name.matches("size|magic|version")) {
                  fields.add(name.toLowerCase(Locale.ROOT));
                }
                return null;
              }
            },
            0);
    assertThat(List.of(ConfigField.values()))
        .map(field -> field.setting().key().toLowerCase(Locale.ROOT))
        .containsExactlyInAnyOrderElementsOf(fields);
  }

  @Test
  void everySettingThatIsNamedExists() throws IOException {
    Pattern mention =
        Pattern.compile("(?:spark\\.lockstep\\.|\\b(?:option|withOption)\\(\")([a-zA-Z]\\w*)");
    Set<String> named = new TreeSet<>();
    try (Stream<Path> files = Files.walk(ROOT)) {
      for (Path file :
          files
              .filter(
                  path ->
                      ROOT.relativize(path)
                          .toString()
                          .matches(
                              "README.md|(docs|bin|\\w+/src/main)/.*|benchmarks/\\w+\\.py|spark/[\\w.]+"))
              .filter(Files::isRegularFile)
              .toList()) {
        mention
            .matcher(Files.readString(file, ISO_8859_1))
            .results()
            .forEach(match -> named.add(match.group(1)));
      }
    }
    assertThat(named)
        .contains("timeout")
        .isSubsetOf(
            Stream.concat(Stream.of("limit"), Setting.all().stream().map(Setting::key)).toList());
  }

  @Test
  void everyPhraseThatTroubleshootingExplainsIsInTheCode() throws IOException {
    StringBuilder code = new StringBuilder();
    try (Stream<Path> files = Files.walk(ROOT)) {
      for (Path file :
          files.filter(path -> path.toString().matches(".*/src/main/.*\\.java")).toList()) {
        code.append(Files.readString(file).replaceAll("\"\\s*\\+ \"", ""));
      }
    }
    List<String> phrases =
        Files.readAllLines(ROOT.resolve("docs/troubleshooting.md")).stream()
            .filter(line -> line.startsWith("| `"))
            .flatMap(line -> Pattern.compile("`([^`]+)`").matcher(line.split("\\|")[1]).results())
            .map(match -> match.group(1))
            .toList();
    assertThat(phrases).isNotEmpty().filteredOn(phrase -> code.indexOf(phrase) < 0).isEmpty();
  }

  private static String withRows(String manual, String heading, String rows) {
    Matcher table =
        Pattern.compile("(" + Pattern.quote(heading) + ".*\\n.*\\n)(\\|.*\\n)*").matcher(manual);
    assertThat(table.find()).as(heading).isTrue();
    return table.replaceFirst("$1" + Matcher.quoteReplacement(rows));
  }

  private static String row(String... cells) {
    return "| " + String.join(" | ", cells) + " |\n";
  }

  private static String code(String text) {
    return text.isEmpty() ? "none" : "`" + text + "`";
  }
}
