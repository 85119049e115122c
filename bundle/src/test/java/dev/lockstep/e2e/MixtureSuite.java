package dev.lockstep.e2e;

import static dev.lockstep.e2e.Stock.assertClose;
import static dev.lockstep.e2e.Stock.like;
import static dev.lockstep.e2e.Stock.with;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.ml.GaussianMixture;
import dev.lockstep.ml.Models;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.spark.ml.clustering.GaussianMixtureModel;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Gaussian mixtures, beside MLlib's. */
class MixtureSuite {
  @ParameterizedTest
  @CsvSource({
    "1,3,4,DENSE,weight,8",
    "2,2,1,DENSE,,100",
    "3,4,3,MIXED,weight,0",
    "4,34,2,DENSE,,2",
    "5,2,35,DENSE,weight,1"
  })
  void aMixtureIsMllibs(
      long seed, int k, int features, RandomRows.Form form, String weight, int maxIter) {
    List<Row> rows = RandomRows.of(seed, 400, features, 0, form);
    Dataset<Row> data =
        Frames.ofPartitions(List.of(rows.subList(0, 130), List.of(), rows.subList(130, 400)));
    GaussianMixture ours =
        new GaussianMixture().setK(k).setMaxIter(maxIter).setSeed(seed).setTol(0.1);
    assertSame(with(weight == null ? ours.setRanks(1) : ours.setWeightCol(weight)), data);
  }

  @Test
  void sparseRowsAndAConstantFeatureGiveMllibsMixtureWithItsDefaultSeed() {
    Random random = new Random(6);
    List<Row> rows = new ArrayList<>();
    for (int i = 0; i < 300; i++) {
      double[] x = {random.nextGaussian() + i % 2 * 4, 0, 0, 0, 0, random.nextGaussian()};
      rows.add(RowFactory.create(0.0, 1.0, Vectors.dense(x).toSparse()));
    }
    assertSame(with(new GaussianMixture().setMaxIter(5)), Frames.of(rows, 3));
  }

  @Test
  void badInputIsNamed() {
    Dataset<Row> data = Frames.of(RandomRows.of(7, 60, 2, 0, RandomRows.Form.DENSE), 2);
    assertThatThrownBy(
            () ->
                new GaussianMixture()
                    .fit(data.withColumn("features", expr("array(double('NaN'))"))))
        .hasMessageContaining("Column 'features' has NaN");
    assertThatThrownBy(
            () ->
                new GaussianMixture()
                    .setK(20)
                    .setWeightCol("weight")
                    .fit(data.withColumn("weight", expr("int(label > 5)"))))
        .hasMessageContaining("have the weight 0");
    Row wide = RowFactory.create(0.0, 1.0, Vectors.sparse(40_000, new int[] {1}, new double[] {1}));
    assertThatThrownBy(() -> new GaussianMixture().fit(Frames.of(List.of(wide), 1)))
        .hasMessageContainingAll("2 Gaussians of 40000 features", "lower k");
  }

  private static void assertSame(GaussianMixture ours, Dataset<Row> data) {
    GaussianMixtureModel actual = ours.fit(data);
    GaussianMixtureModel expected =
        like(ours, new org.apache.spark.ml.clustering.GaussianMixture()).fit(data);
    assertClose(figures(actual), figures(expected), 1e-8);
    Dataset<Row> scored = Models.accelerate(expected).transform(data);
    assertThat(scored.schema()).isEqualTo(expected.transform(data).schema());
    assertThat(scored.collectAsList()).isEqualTo(expected.transform(data).collectAsList());
  }

  private static double[] figures(GaussianMixtureModel model) {
    return Stream.concat(
            Stream.of(
                new double[] {model.summary().numIter(), model.summary().logLikelihood()},
                model.weights()),
            Stream.of(model.gaussians())
                .flatMap(one -> Stream.of(one.mean().toArray(), one.cov().toArray())))
        .flatMapToDouble(Arrays::stream)
        .toArray();
  }
}
