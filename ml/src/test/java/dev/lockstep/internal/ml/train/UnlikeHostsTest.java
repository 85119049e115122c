package dev.lockstep.internal.ml.train;

import static org.assertj.core.api.Assertions.assertThat;

import breeze.linalg.DenseVector;
import breeze.linalg.DenseVector$;
import dev.lockstep.internal.ml.linear.Huber;
import dev.lockstep.internal.ml.linear.LeastSquares;
import dev.lockstep.internal.ml.logistic.Logistic;
import dev.lockstep.internal.ml.ops.Scorer;
import dev.lockstep.internal.ml.optim.RegressionSettings;
import dev.lockstep.internal.ml.pca.Lanczos;
import dev.lockstep.internal.ml.svc.Hinge;
import dev.lockstep.internal.ml.train.LocalRows.Row;
import dev.lockstep.testing.LocalRanks;
import dev.ludovic.netlib.blas.BLAS;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.unsafe.Platform;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Fits on two ranks whose BLAS libraries round differently. */
class UnlikeHostsTest {
  /** Breeze calls BLAS only for vectors that are longer than a few hundred. */
  private static final int FEATURES = 320;

  private static final BLAS REAL = BLAS.getInstance();
  private static final boolean BREEZE_CALLS_BLAS = breeze.linalg.package$.MODULE$.usingNatives();

  @BeforeAll
  static void roundRankZeroUp() throws ReflectiveOperationException {
    setBreezeCallsBlas(true);
    install(
        Proxy.newProxyInstance(
            BLAS.class.getClassLoader(),
            new Class<?>[] {BLAS.class},
            (proxy, method, arguments) -> {
              Object result = method.invoke(REAL, arguments);
              if (!Thread.currentThread().getName().equals("rank-0")) {
                return result;
              }
              if (method.getName().equals("daxpy")) {
                double[] target = (double[]) arguments[arguments.length == 6 ? 4 : 5];
                target[0] = Math.nextUp(target[0]);
              }
              return result instanceof Double real ? (Object) Math.nextUp(real) : result;
            }));
  }

  @AfterAll
  static void restore() throws ReflectiveOperationException {
    install(REAL);
    setBreezeCallsBlas(BREEZE_CALLS_BLAS);
  }

  /** Without this, the other tests could pass on hosts that are alike. */
  @Test
  void theRanksBreezeGivesOtherBits() {
    DenseVector<Object> vector =
        DenseVector$.MODULE$.apply$mDc$sp(new Random(0).doubles(FEATURES).toArray());
    try (LocalRanks ranks = LocalRanks.onCpu(2)) {
      assertThat(
              ranks.run(comm -> DenseVector$.MODULE$.space_Double().dotVV().apply(vector, vector)))
          .doesNotHaveDuplicates();
    }
  }

  static Stream<Algorithm<?>> algorithms() {
    RegressionSettings plain = new RegressionSettings(true, true, 0, 0, 8, 1e-9);
    RegressionSettings lasso = new RegressionSettings(true, true, 0.01, 0.5, 8, 1e-9);
    return Stream.of(
        new Logistic(plain, false, 2, null, null),
        new Logistic(lasso, true, 2, null, null),
        new Hinge(plain),
        new Huber(plain, 1.35),
        new LeastSquares(plain, false),
        new LeastSquares(plain, true),
        new LeastSquares(lasso, true),
        new Lanczos(1));
  }

  @ParameterizedTest
  @MethodSource("algorithms")
  void everyPassHasTheSameModelOnAllRanks(Algorithm<?> algorithm) {
    assertInStep(algorithm, new LocalRows(List.of(collinear(1), collinear(2))));
  }

  private static void assertInStep(Algorithm<?> algorithm, LocalRows rows) {
    List<List<Scorer>> byRank = List.of(new ArrayList<>(), new ArrayList<>());
    rows.beforeEachPass((rank, scorer) -> byRank.get(rank).add(scorer)).fit(algorithm, 2);

    assertThat(byRank.get(1)).isNotEmpty().hasSameSizeAs(byRank.get(0));
    for (int pass = 0; pass < byRank.get(0).size(); pass++) {
      Scorer root = byRank.get(0).get(pass);
      Scorer peer = byRank.get(1).get(pass);
      assertThat(
              Arrays.equals(peer.coefficients(), root.coefficients())
                  && Arrays.equals(peer.offsets(), root.offsets()))
          .as("the models of pass %d are equal", pass)
          .isTrue();
    }
  }

  /** Two equal columns make the normal solver search for a null direction, and then descend. */
  private static List<Row> collinear(long seed) {
    return LocalRows.random(seed, 200, FEATURES, false).stream()
        .map(
            row -> {
              double[] x = row.features().toArray();
              x[1] = x[2];
              return new Row(row.label(), row.weight(), Vectors.dense(x));
            })
        .toList();
  }

  /** Breeze leaves its dot products to BLAS only if that is native. */
  private static void setBreezeCallsBlas(boolean calls) throws IllegalAccessException {
    FieldUtils.writeField(breeze.linalg.package$.MODULE$, "usingNatives", calls, true);
  }

  /** The library keeps its one instance in a static final field, and has no way to set it. */
  private static void install(Object blas) throws ReflectiveOperationException {
    Field instance =
        Class.forName("dev.ludovic.netlib.blas.InstanceBuilder").getDeclaredField("blas");
    Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
    field.setAccessible(true);
    Object unsafe = field.get(null);
    Platform.putObjectVolatile(
        field.getType().getMethod("staticFieldBase", Field.class).invoke(unsafe, instance),
        (Long) field.getType().getMethod("staticFieldOffset", Field.class).invoke(unsafe, instance),
        blas);
  }
}
