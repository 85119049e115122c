package dev.lockstep.architecture;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;
import org.apache.spark.rpc.RpcEnv;
import org.junit.jupiter.api.Test;

/** The rules that docs/architecture.md gives for the packages. */
class ArchitectureTest {
  private static final String INTERNAL = "dev.lockstep.internal.";
  private static final String SHIMS = INTERNAL + "spark.shim..";
  private static final int MOST_FILES = 15;
  private static final List<String> MODULES =
      List.of("core", "native", "barrier", "plugin", "ml", "connect", "bundle");

  /** The internal packages from the bottom up. Each may use only those before it. */
  private static final List<String> LAYERS =
      List.of(
          """
          util config failure expression spi.comm spi.math spi net callcheck metrics cpu.math cpu
          device comm task buffer matrix launch collective resident columns bootstrap
          gpu.api gpu.host gpu.runtime gpu.comm gpu.math gpu cuda.javacpp cuda rocm.jna rocm
          spark.shim spark.shim.scheduler spark.shim.sql spark.conf spark.serde spark.input spark.placement
          spark.rpc spark.storage spark.task spark.job spark.attempt spark.resident
          spark.columns spark.output spark.python
          spark.shim.ui monitor
          spark.shim.mllib.plan spark.shim.mllib.input ml.features ml.score spark.shim.mllib.scoring
          spark.shim.mllib spark.shim.mllib.trees ml.factors spark.shim.mllib.recommend
          spark.shim.mllib.models
          ml.data ml.ops ml.ops.cpu ml.ops.gpu ml.train ml.optim ml.load ml.fit
          ml.predictions ml.metrics ml.silhouette spark.shim.mllib.summary ml.summary
          ml.linear ml.logistic ml.svc ml.ratings ml.als ml.glm ml.kmeans ml.mixture ml.pca
          ml.tree.ops ml.tree.cpu ml.tree.gpu ml.tree.grow ml.tree ml.persist
          spark.shim.mllib.tuning ml.tuning ml.python
          connect cli
          """
              .split("\\s+"));

  private static final JavaClasses CODE =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .withImportOption(location -> !location.contains("-tests.jar"))
          .importPackages("dev.lockstep");

  @Test
  void aPackageUsesOnlyThoseBelowIt() {
    assertThat(internalClasses().map(ArchitectureTest::layerOf).distinct())
        .containsExactlyInAnyOrderElementsOf(LAYERS);
    assertThat(
            internalClasses()
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .filter(
                    use ->
                        LAYERS.indexOf(layerOf(use.getTargetClass()))
                            > LAYERS.indexOf(layerOf(use.getOriginClass())))
                .map(Dependency::getDescription))
        .isEmpty();
  }

  @Test
  void aPackageIsSmallAndSaysWhatItIsFor() throws IOException {
    for (String layer : LAYERS) {
      List<String> names = new ArrayList<>();
      for (String module : MODULES) {
        Path folder = Path.of("..", module, "src/main/java", (INTERNAL + layer).replace('.', '/'));
        try (Stream<Path> files = Files.exists(folder) ? Files.list(folder) : Stream.empty()) {
          files
              .filter(Files::isRegularFile)
              .forEach(file -> names.add(file.getFileName().toString()));
        }
      }
      assertThat(names)
          .as(layer)
          .contains("package-info.java")
          .hasSizeLessThanOrEqualTo(MOST_FILES + 1);
    }
  }

  @Test
  void onlyTheShimsUseSparksPrivateApi() {
    assertThat(ScalaVisibility.isPrivate(RpcEnv.class)).isTrue();
    assertThat(ScalaVisibility.isPrivate(SparkContext.class, "killAndReplaceExecutor")).isTrue();
    noClasses()
        .that()
        .resideOutsideOfPackages(SHIMS, "dev.lockstep.benchmarks..")
        .should()
        .accessTargetWhere(
            DescribedPredicate.describe("is private to Spark", ArchitectureTest::isPrivate))
        .check(CODE);
  }

  @Test
  void onlyTheShimsCallByReflection() {
    noClasses()
        .that()
        .resideOutsideOfPackages(SHIMS, INTERNAL + "rocm.jna") // JNA's libraries are proxies.
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(java.lang.reflect.Method.class, StackWalker.class)
        .check(CODE);
  }

  /** What the estimators do, a user's algorithm can do too. */
  @Test
  void theEstimatorsUseOnlyThePublicApiOfTheOtherModules() {
    String[] ml = {"dev.lockstep.ml..", INTERNAL + "ml..", INTERNAL + "spark.shim.mllib.."};
    noClasses()
        .that()
        .resideInAnyPackage(ml)
        .should()
        .dependOnClassesThat(resideInAPackage(INTERNAL + ".").and(resideOutsideOfPackages(ml)))
        .check(CODE);
  }

  @Test
  void onlyTheBindingsUseJavaCppAndJna() {
    noClasses()
        .that()
        .resideOutsideOfPackage(INTERNAL + "rocm..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("com.sun.jna..")
        .check(CODE);
    noClasses()
        .that()
        .resideOutsideOfPackage(INTERNAL + "cuda.javacpp")
        .and()
        .doNotHaveSimpleName("ProcessEnvironment")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.bytedeco..")
        .check(CODE);
  }

  private static boolean isPrivate(JavaAccess<?> access) {
    if (!access.getTargetOwner().getPackageName().startsWith("org.apache.spark")) {
      return false;
    }
    Class<?> owner = access.getTargetOwner().reflect();
    return ScalaVisibility.isPrivate(owner) || ScalaVisibility.isPrivate(owner, access.getName());
  }

  private static Stream<JavaClass> internalClasses() {
    return CODE.stream().filter(type -> type.getPackageName().startsWith(INTERNAL));
  }

  private static String layerOf(JavaClass type) {
    return type.getBaseComponentType().getPackageName().replace(INTERNAL, "");
  }
}
