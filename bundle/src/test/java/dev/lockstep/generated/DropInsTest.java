package dev.lockstep.generated;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.internal.ml.persist.StockClass;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.reflect.TypeUtils;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.evaluation.Evaluator;
import org.apache.spark.ml.tuning.CrossValidator;
import org.apache.spark.ml.tuning.TrainValidationSplit;
import org.junit.jupiter.api.Test;

/**
 * Writes each drop-in's Python class and Connect stand-in, or checks that they are current.
 * python/write_stubs.py then describes the Python classes to type checkers.
 */
class DropInsTest {
  private static final Path ROOT = Path.of("..").toAbsolutePath().normalize();
  private static final String NOTICE = "Written by DropInsTest from the registered drop-ins.";
  private static final List<Class<?>> SERVICES = List.of(Estimator.class, Evaluator.class);

  /** A validator runs in the Connect client, so none is registered for the server. */
  private static final List<DropIn> VALIDATORS =
      List.of(new DropIn(CrossValidator.class), new DropIn(TrainValidationSplit.class));

  private static final List<DropIn> REGISTERED =
      sorted(SERVICES.stream().flatMap(DropInsTest::registered));
  private static final List<DropIn> ALL =
      sorted(Stream.concat(REGISTERED.stream(), VALIDATORS.stream()));

  /** Lockstep's class for {@code stock}, which is Spark's. */
  private record DropIn(Class<?> stock) {
    String name() {
      return stock.getSimpleName();
    }

    String module() {
      return StringUtils.substringAfterLast(stock.getPackageName(), ".");
    }

    boolean is(Class<?> service) {
      return service.isAssignableFrom(stock);
    }

    /** Returns the Python module and class that make it a drop-in. */
    List<String> base() {
      if (VALIDATORS.contains(this)) {
        return List.of("_tuning", "Validator");
      }
      return is(Estimator.class)
          ? List.of("_estimator", "OnRanks")
          : List.of("_drop_in", hasRanks() ? "HasRanks" : "JavaDropIn");
    }

    boolean hasRanks() {
      return !VALIDATORS.contains(this)
          && Arrays.stream(ours(name()).getMethods()).anyMatch(m -> m.getName().equals("ranks"));
    }

    String pythonClass() {
      String base = base().get(1);
      if (is(Estimator.class)) {
        Class<?> model = TypeUtils.getRawType(Estimator.class.getTypeParameters()[0], stock);
        base += "[_stock.%s]".formatted(model.getSimpleName());
      }
      return (hasRanks() ? "@with_stock_signatures\n" : "")
          + fill(
              """
              class <name>(%s, _stock.<name>):
                  ""\"Lockstep's drop-in for `pyspark.ml.<module>.<name>`.""\"


              """
                  .formatted(base));
    }

    String fill(String template) {
      return template.replace("<name>", name()).replace("<module>", module());
    }
  }

  @Test
  void everyPublicEstimatorAndEvaluatorIsRegistered() throws IOException {
    try (Stream<Path> files = Files.list(ROOT.resolve("ml/src/main/java/dev/lockstep/ml"))) {
      assertThat(ALL.stream().map(DropIn::name))
          .containsExactlyInAnyOrderElementsOf(
              files
                  .map(file -> StringUtils.removeEnd(file.getFileName().toString(), ".java"))
                  .filter(name -> !name.equals("package-info"))
                  .filter(name -> SERVICES.stream().anyMatch(s -> s.isAssignableFrom(ours(name))))
                  .toList());
    }
  }

  @Test
  void pythonHasAClassForEach() throws IOException {
    Map<String, List<DropIn>> modules = ALL.stream().collect(groupingBy(DropIn::module));
    for (Map.Entry<String, List<DropIn>> module : modules.entrySet()) {
      check(
          "python/src/lockstep/ml/%s.py".formatted(module.getKey()),
          """
          # %1$s
          # ruff: noqa: I001, E501
          # fmt: off
          ""\"`pyspark.ml.%2$s`, with Lockstep's drop-ins in place of PySpark's classes.""\"

          from pyspark.ml import %2$s as _stock

          %3$sfrom lockstep._modules import add_stock_names


          %4$sadd_stock_names(globals(), _stock)
          """
              .formatted(
                  NOTICE,
                  module.getKey(),
                  imports(module.getValue()),
                  each(module.getValue(), DropIn::pythonClass)));
    }
    check(
        "python/src/lockstep/ml/__init__.py",
        """
        # %s
        # ruff: noqa: I001
        ""\"`pyspark.ml`, with Lockstep's drop-ins in place of PySpark's classes.""\"

        from lockstep._modules import complete_package
        %s
        _DROP_INS = [
        %s]

        complete_package(_DROP_INS)
        """
            .formatted(
                NOTICE,
                each(ALL, "from lockstep.ml.<module> import <name>\n"),
                each(ALL, "    <name>,\n")));
  }

  @Test
  void connectHasAStandInForEach() throws IOException {
    String classes =
        each(
            REGISTERED,
            dropIn ->
                dropIn.fill(
                    """

                      public static final class <name>%sextends dev.lockstep.ml.<name> {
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
                    """
                        // The formatter breaks the line where the name is this long.
                        .formatted(dropIn.name().length() > 23 ? "\n      " : " ")));
    check(
        "connect/src/main/java/dev/lockstep/internal/connect/StandIns.java",
        """
        // %s
        package dev.lockstep.internal.connect;

        import org.apache.spark.ml.param.ParamMap;
        import org.apache.spark.ml.util.MLWriter;

        /**
         * The drop-ins for a client that knows only Spark's classes. They save themselves as those, or the
         * client could not load its own Pipeline.
         */
        @SuppressWarnings({"serial", "SameNameButDifferent"}) // Never serialised between versions.
        public final class StandIns {
          private StandIns() {}
        %s}
        """
            .formatted(NOTICE, classes));
    for (Class<?> service : SERVICES) {
      List<DropIn> dropIns = REGISTERED.stream().filter(dropIn -> dropIn.is(service)).toList();
      check(
          "connect/src/main/resources/META-INF/services/" + service.getName(),
          "# " + NOTICE + "\n" + each(dropIns, "dev.lockstep.internal.connect.StandIns$<name>\n"));
    }
  }

  private static Stream<DropIn> registered(Class<?> service) {
    return ServiceLoader.load(service).stream()
        .filter(provider -> provider.type().getPackageName().equals("dev.lockstep.ml"))
        .map(provider -> new DropIn(StockClass.of(provider.type())));
  }

  private static List<DropIn> sorted(Stream<DropIn> dropIns) {
    return dropIns
        .sorted(Comparator.comparing(DropIn::name, String.CASE_INSENSITIVE_ORDER))
        .toList();
  }

  private static Class<?> ours(String name) {
    try {
      return Class.forName("dev.lockstep.ml." + name);
    } catch (ClassNotFoundException e) {
      throw new AssertionError(e);
    }
  }

  private static String imports(List<DropIn> dropIns) {
    Stream<List<String>> decorator =
        dropIns.stream()
            .filter(DropIn::hasRanks)
            .map(dropIn -> List.of("_drop_in", "with_stock_signatures"));
    return Stream.concat(dropIns.stream().map(DropIn::base), decorator)
        .map(name -> "from lockstep.%s import %s\n".formatted(name.toArray()))
        .distinct()
        .sorted()
        .collect(joining());
  }

  private static String each(List<DropIn> dropIns, String template) {
    return each(dropIns, dropIn -> dropIn.fill(template));
  }

  private static String each(List<DropIn> dropIns, Function<DropIn, String> text) {
    return dropIns.stream().map(text).collect(joining());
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
