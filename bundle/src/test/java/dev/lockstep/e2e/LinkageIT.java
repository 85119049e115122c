package dev.lockstep.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.internal.spark.shim.Linkage;
import dev.lockstep.internal.spark.shim.SparkMethod;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.rdd.RDD;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The jar is compiled against one Spark and one Scala, and a path that no test takes must link too.
 */
class LinkageIT {
  private static final Path BUNDLE = Submission.TARGET.resolve("lockstep.jar");

  @ParameterizedTest
  @ValueSource(strings = {"3.5", "4"})
  void allThatTheJarUsesExists(String spark) throws IOException {
    try (URLClassLoader loader = sparkWithout(spark, "no jar")) {
      assertThat(new Linkage(BUNDLE, loader).missing()).isEmpty();
    }
  }

  @Test
  void whatOverridesAMethodOfOneSparkOverridesOneOfTheOther() throws IOException {
    try (URLClassLoader oldest = sparkWithout("3.5", "no jar");
        URLClassLoader newest = sparkWithout("4", "no jar")) {
      Set<String> compiled = new Linkage(BUNDLE, oldest).overrides();
      assertThat(compiled).anyMatch(method -> method.endsWith("LateBarrierRdd.isBarrier"));
      assertThat(new Linkage(BUNDLE, newest).overrides()).containsAll(compiled);
    }
  }

  @Test
  void aSparkThatLacksSomethingHasItNamed() throws IOException {
    try (URLClassLoader loader = sparkWithout("4", "spark-core")) {
      assertThat(new Linkage(BUNDLE, loader).missing())
          .contains(
              "org.apache.spark.SparkContext.killAndReplaceExecutor", // A call.
              "org.apache.spark.TaskContext.killTaskIfInterrupted", // A method reference.
              "org.apache.spark.util.Utils$.MODULE$") // A field.
          .anyMatch(byName -> byName.contains("Lineage needs"));
    }
  }

  @Test
  void aNameThatSparkLacksDoesNotExist() {
    assertThat(new SparkMethod(RDD.class, "dependencies").getAsBoolean()).isTrue();
    assertThat(new SparkMethod(RDD.class, "dependencies", int.class).getAsBoolean()).isFalse();
    assertThatThrownBy(() -> new SparkMethod(RDD.class, "absent").call("an RDD"))
        .hasMessageContaining("no usable org.apache.spark.rdd.RDD.absent()");
  }

  private static URLClassLoader sparkWithout(String spark, String prefix) throws IOException {
    List<URL> jars = new ArrayList<>(List.of(BUNDLE.toUri().toURL()));
    try (Stream<Path> files = Files.list(Submission.spark(spark).resolve("jars"))) {
      for (Path jar :
          files.filter(file -> !file.getFileName().toString().startsWith(prefix)).toList()) {
        jars.add(jar.toUri().toURL());
      }
    }
    return new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
  }
}
