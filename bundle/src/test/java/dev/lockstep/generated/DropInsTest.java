package dev.lockstep.generated;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.reflect.TypeUtils;
import org.apache.spark.ml.Estimator;
import org.junit.jupiter.api.Test;

/**
 * Writes each registered estimator's Python class and Connect stand-in, or checks that they are
 * current. They are kept as source, so that mypy and editors can read them.
 */
class DropInsTest {
  private static final Path ROOT = Path.of("..").toAbsolutePath().normalize();
  private static final String NOTICE = "Written by DropInsTest from the registered estimators.";

  /** In the order in which Ruff wants names: those in capitals first. */
  @SuppressWarnings("rawtypes") // A class literal has no type arguments.
  private static final List<DropIn> DROP_INS =
      ServiceLoader.load(Estimator.class).stream()
          .map(provider -> new DropIn(provider.type()))
          .filter(dropIn -> dropIn.type.getPackageName().equals("dev.lockstep.ml"))
          .sorted(
              Comparator.comparing((DropIn dropIn) -> !StringUtils.isAllUpperCase(dropIn.name()))
                  .thenComparing(DropIn::name, String.CASE_INSENSITIVE_ORDER))
          .toList();

  private record DropIn(Class<?> type) {
    String name() {
      return type.getSimpleName();
    }

    String module() {
      return StringUtils.substringAfterLast(type.getSuperclass().getPackageName(), ".");
    }

    String fill(String template) {
      Class<?> model = TypeUtils.getRawType(Estimator.class.getTypeParameters()[0], type);
      return template
          .replace("<name>", name())
          .replace("<module>", module())
          .replace("<model>", model.getSimpleName());
    }
  }

  @Test
  void everyPublicEstimatorIsRegistered() throws IOException {
    try (Stream<Path> files = Files.list(ROOT.resolve("ml/src/main/java/dev/lockstep/ml"))) {
      assertThat(DROP_INS.stream().map(dropIn -> dropIn.name() + ".java"))
          .containsExactlyInAnyOrderElementsOf(
              files
                  .map(file -> file.getFileName().toString())
                  .filter(name -> !List.of("SavedModels.java", "package-info.java").contains(name))
                  .toList());
    }
  }

  @Test
  void pythonHasAClassForEach() throws IOException {
    Map<String, List<DropIn>> modules = DROP_INS.stream().collect(groupingBy(DropIn::module));
    for (Map.Entry<String, List<DropIn>> module : modules.entrySet()) {
      String classes =
          each(
              module.getValue(),
              """
              class <name>(OnRanks[_stock.<model>], _stock.<name>):
                  ""\"`pyspark.ml.<module>.<name>`, fitted on the executors' GPUs.""\"


              """);
      check(
          "python/src/lockstep/ml/%s.py".formatted(module.getKey()),
          """
          # %1$s
          ""\"`pyspark.ml.%2$s`, with Lockstep's estimators in place of PySpark's.""\"

          from typing import TYPE_CHECKING

          from pyspark.ml import %2$s as _stock

          from lockstep._estimator import OnRanks
          from lockstep._modules import add_stock_names


          %3$sadd_stock_names(globals(), _stock)
          if TYPE_CHECKING:  # For mypy, which keeps the first meaning of a name.
              from pyspark.ml.%2$s import *  # type: ignore[assignment]  # noqa: F403
          """
              .formatted(NOTICE, module.getKey(), classes));
    }
    check(
        "python/src/lockstep/ml/__init__.py",
        """
        # %s
        # ruff: noqa: I001
        ""\"Drop-ins for estimators of `pyspark.ml`. They return PySpark's own models.""\"

        from lockstep._modules import use_java_names
        %s
        __all__ = [
        %s]

        use_java_names(__name__)
        """
            .formatted(
                NOTICE,
                each(DROP_INS, "from lockstep.ml.<module> import <name>\n"),
                each(DROP_INS, "    \"<name>\",\n")));
  }

  @Test
  void connectHasAStandInForEach() throws IOException {
    String classes =
        each(
            DROP_INS,
            """

              public static final class <name> extends dev.lockstep.ml.<name> {
                public <name>() {}

                public <name>(String uid) {
                  super(uid);
                }

                @Override
                public MLWriter write() {
                  var stock = new org.apache.spark.ml.<module>.<name>(uid());
                  return copyValues(stock, ParamMap.empty()).write();
                }
              }
            """);
    check(
        "connect/src/main/java/dev/lockstep/internal/connect/StandIns.java",
        """
        // %s
        package dev.lockstep.internal.connect;

        import org.apache.spark.ml.param.ParamMap;
        import org.apache.spark.ml.util.MLWriter;

        /**
         * The estimators for a client that knows only Spark's. They save themselves as those, or the client
         * could not load its own Pipeline.
         */
        @SuppressWarnings({"serial", "SameNameButDifferent"}) // Never serialised between versions.
        public final class StandIns {
          private StandIns() {}
        %s}
        """
            .formatted(NOTICE, classes));
    check(
        "connect/src/main/resources/META-INF/services/" + Estimator.class.getName(),
        "# " + NOTICE + "\n" + each(DROP_INS, "dev.lockstep.internal.connect.StandIns$<name>\n"));
  }

  private static String each(List<DropIn> dropIns, String template) {
    return dropIns.stream().map(dropIn -> dropIn.fill(template)).collect(joining());
  }

  private static void check(String file, String text) throws IOException {
    if (Boolean.getBoolean("updateDropIns")) {
      Files.writeString(ROOT.resolve(file), text);
    }
    assertThat(ROOT.resolve(file))
        .as(
            "Run mvn test -Dtest=DropInsTest -DupdateDropIns"
                + " -Dsurefire.failIfNoSpecifiedTests=false")
        .hasContent(text);
  }
}
