package dev.lockstep.internal.spark.shim.mllib;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.mllib.clustering.LocalKMeans;
import org.apache.spark.mllib.clustering.VectorWithNorm;
import org.junit.jupiter.api.Test;

class LocalClusteringTest {
  /** Few distinct values give ties and equal points, and weights of 0 give empty clusters. */
  @Test
  void theCentresAreMllibs() {
    for (int seed = 0; seed < 60; seed++) {
      Random random = new Random(seed);
      int d = 1 + random.nextInt(12);
      boolean coarse = seed % 2 == 0;
      List<Vector> points =
          Stream.generate(
                  () -> random.doubles(d).map(x -> coarse ? Math.floor(3 * x) : x).toArray())
              .map(values -> Vectors.dense(values))
              .<Vector>map(point -> !coarse && random.nextInt(4) == 0 ? point.toSparse() : point)
              .limit(20 + random.nextInt(200))
              .toList();
      double[] weights = random.ints(points.size(), 0, 4).asDoubleStream().toArray();
      int k = 2 + random.nextInt(points.size() / 3);
      VectorWithNorm[] withNorms =
          points.stream()
              .map(point -> new VectorWithNorm(org.apache.spark.mllib.linalg.Vectors.fromML(point)))
              .toArray(VectorWithNorm[]::new);

      assertThat(LocalClustering.centres(points, weights, k))
          .as("seed %d", seed)
          .containsExactly(
              Stream.of(LocalKMeans.kMeansPlusPlus(0, withNorms, weights, k, 30))
                  .flatMapToDouble(centre -> Arrays.stream(centre.vector().toArray()))
                  .toArray());
    }
  }
}
