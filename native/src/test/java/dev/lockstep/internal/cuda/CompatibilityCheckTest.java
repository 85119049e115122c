package dev.lockstep.internal.cuda;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CompatibilityCheckTest {
  @TempDir Path other;

  @Test
  void thePresetsOnTheClassPathAreThoseThatTheJarExpects() {
    assertThatCode(() -> CompatibilityCheck.checkJavaCpp(getClass().getClassLoader()))
        .doesNotThrowAnyException();
  }

  @ParameterizedTest
  @CsvSource({
    "12080,lockstep-cuda12.jar",
    "12020,lockstep-cuda12.jar",
    "11080,Install a newer driver"
  })
  void anOlderDriverIsRefusedWithWhatWouldWork(int version, String advice) {
    FakeHost host = new FakeHost();
    host.cuda.driverVersion = version;

    assertThatThrownBy(host::libraries).hasMessageContainingAll("needs 13.0", advice);
  }

  @ParameterizedTest
  @CsvSource({"javacpp,1.5.9,1.5.12 or later", "cuda,12.6-9.5-1.5.11,13.3-9.25-1.5.14"})
  void anUnfitCopyIsNamedWithItsPlace(String artifact, String version, String needed) {
    assertThatThrownBy(() -> checkWith(artifact, version))
        .hasMessageContainingAll(version, other.toString(), needed, "extraClassPath");
  }

  @ParameterizedTest
  @ValueSource(strings = {"1.5.12", "1.5.100", "1.6.0-SNAPSHOT"})
  void anotherRecentJavaCppIsTaken(String version) {
    assertThatCode(() -> checkWith("javacpp", version)).doesNotThrowAnyException();
  }

  private void checkWith(String artifact, String version) throws IOException {
    Path folder = Files.createDirectories(other.resolve("META-INF/maven/org.bytedeco/" + artifact));
    Files.writeString(folder.resolve("pom.properties"), "version=" + version);
    try (URLClassLoader loader = new URLClassLoader(new URL[] {other.toUri().toURL()}, null)) {
      CompatibilityCheck.checkJavaCpp(loader);
    }
  }
}
