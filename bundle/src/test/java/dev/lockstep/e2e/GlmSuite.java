package dev.lockstep.e2e;

import static dev.lockstep.e2e.Stock.assertClose;
import static dev.lockstep.e2e.Stock.like;
import static dev.lockstep.e2e.Stock.with;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.ml.GeneralizedLinearRegression;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.regression.GeneralizedLinearRegressionModel;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Generalized linear regression, beside MLlib's. */
class GlmSuite {
  /**
   * Has the columns label, which is positive, count, share, offset, weight and features. The first
   * partition is empty, and some rows are sparse.
   */
  private static Dataset<Row> rows(long seed, UnaryOperator<double[]> features) {
    Random random = new Random(seed);
    List<Row> rows = new ArrayList<>();
    for (int i = 0; i < 240; i++) {
      double[] x = {random.nextDouble(), 5 + random.nextDouble(), random.nextInt(4) / 3};
      double label = Math.exp(x[0] / 2 - x[1] / 4 + x[2] / 3 + random.nextGaussian() / 5 + 2);
      Vector vector = Vectors.dense(features.apply(x));
      rows.add(
          RowFactory.create(label, random.nextInt(5) / 2.0, i < 160 ? vector : vector.toSparse()));
    }
    return Frames.ofPartitions(List.of(List.of(), rows.subList(0, 150), rows.subList(150, 240)))
        .withColumn("count", expr("floor(label - 1)"))
        .withColumn("share", expr("greatest(0, least(1, round(label / 2 - 1, 1)))"))
        .withColumn("offset", expr("float(pmod(hash(label), 10) / 300)"));
  }

  @ParameterizedTest
  @CsvSource({
    "gaussian,identity,label", "gaussian,log,label", "Gaussian,inverse,label", "binomial,,share",
    "binomial,Probit,share", "binomial,cloglog,share", "poisson,,count", "poisson,identity,label",
    "poisson,sqrt,count", "gamma,,label", "gamma,identity,label", "gamma,log,label"
  })
  void everyFamilyAndLinkGivesMllibsModel(String family, String link, String label) {
    long seed = (family + link).hashCode();
    Random random = new Random(seed);
    GeneralizedLinearRegression ours =
        new GeneralizedLinearRegression().setFamily(family).setLabelCol(label);
    if (random.nextInt(3) == 0) {
      ours.setRanks(1);
    }
    with(
        ours,
        "weightCol",
        "weight",
        "offsetCol",
        "offset",
        "regParam",
        random.nextInt(2) / 20.0,
        "maxIter",
        6);
    assertSame(link == null ? ours : ours.setLink(link), rows(seed, x -> x), 1e-8);
  }

  @ParameterizedTest
  @CsvSource({
    "1.5,,count,true",
    "1.2,0,count,false",
    "3,-0.7,label,true",
    "0,,label,false",
    "1,0.5,count,true"
  })
  void tweedieGivesMllibsModel(double power, Double linkPower, String label, boolean intercept) {
    GeneralizedLinearRegression ours =
        with(
                new GeneralizedLinearRegression(),
                "family",
                "tweedie",
                "labelCol",
                label,
                "maxIter",
                6)
            .setVariancePower(power)
            .setFitIntercept(intercept)
            .setRegParam(intercept ? 0 : 0.1);
    assertSame(linkPower == null ? ours : ours.setLinkPower(linkPower), rows(2, x -> x), 1e-8);
  }

  @Test
  void columnsThatAreConstantRepeatedOrMissingGiveMllibsModel() {
    GeneralizedLinearRegression ours =
        with(new GeneralizedLinearRegression(), "family", "poisson", "maxIter", 5, "tol", 0.0);
    assertSame(ours, rows(3, x -> new double[0]), 1e-10);
    // MLlib falls back to L-BFGS, which stops early.
    assertSame(ours, rows(3, x -> new double[] {x[0], 0, x[2]}), 1e-4);
    GeneralizedLinearRegressionModel once = ours.fit(rows(3, x -> new double[] {x[0], x[2]}));
    GeneralizedLinearRegressionModel twice =
        ours.fit(rows(3, x -> new double[] {x[0], x[2], 2 * x[0]}));
    double[] single = once.coefficients().toArray();
    assertClose(
        twice.coefficients().toArray(),
        new double[] {single[0] / 2, single[1], single[0] / 4},
        1e-9);
    assertThat(twice.summary().isNormalSolver()).isFalse();
    assertSame(
        ours.setFamily("gaussian").setRegParam(0.2), rows(3, x -> new double[] {x[0], 0}), 1e-9);
    assertSame(ours, rows(3, x -> x).withColumn("label", expr("2")), 1e-9);
  }

  @Test
  void columnsThatNearlyDependOnEachOtherOrAreFarFromZeroAreStillUsed() {
    GeneralizedLinearRegression ours = with(new GeneralizedLinearRegression());
    double deviance = ours.fit(rows(5, x -> new double[] {x[0], x[2]})).summary().deviance();
    GeneralizedLinearRegressionModel near =
        ours.fit(rows(5, x -> new double[] {x[0], x[0] + 5e-7 * x[2]}));
    assertClose(new double[] {near.summary().deviance()}, new double[] {deviance}, 1e-4);
    GeneralizedLinearRegressionModel far =
        ours.setFitIntercept(false).fit(rows(5, x -> new double[] {1e9 + x[0], x[2]}));
    assertThat(far.summary().coefficientStandardErrors()).hasSize(2);
  }

  @Test
  void badInputIsNamed() {
    Dataset<Row> data = rows(4, x -> x);
    assertRefused(
        "poisson", data.withColumn("label", expr("-1")), "Column 'label' has the label -1.0");
    assertRefused("gamma", data.withColumn("label", expr("count * 0")), "needs labels above 0");
    assertRefused("binomial", data.withColumn("label", expr("share * 3")), "the label 3.0");
    assertRefused(
        "gaussian",
        data.withColumn("offset", expr("nullif(count, 1)")),
        "Column 'offset' has null");
    assertRefused(
        "gaussian", rows(4, x -> new double[x[0] < 0.5 ? 1 : 7]).limit(20), "the lengths");
    assertRefused("gaussian", rows(4, x -> new double[4097]).limit(2), "4097 features");
    assertThatThrownBy(
            () ->
                new GeneralizedLinearRegression()
                    .setLink("inverse")
                    .fit(data.withColumn("label", expr("count"))))
        .hasMessageContaining("is not finite");
  }

  private static void assertRefused(String family, Dataset<Row> data, String words) {
    assertThatThrownBy(
            () ->
                new GeneralizedLinearRegression()
                    .setFamily(family)
                    .setOffsetCol("offset")
                    .fit(data))
        .hasMessageContaining(words);
  }

  private static void assertSame(
      GeneralizedLinearRegression ours, Dataset<Row> data, double tolerance) {
    GeneralizedLinearRegressionModel actual = ours.fit(data);
    GeneralizedLinearRegressionModel expected =
        like(ours, new org.apache.spark.ml.regression.GeneralizedLinearRegression()).fit(data);
    assertClose(figures(actual), figures(expected), tolerance);
    assertThat(actual.transform(data).schema()).isEqualTo(expected.transform(data).schema());
  }

  private static double[] figures(GeneralizedLinearRegressionModel model) {
    return Stream.of(
            new double[] {model.intercept(), model.summary().numIterations()},
            model.coefficients().toArray(),
            model.summary().isNormalSolver()
                ? model.summary().coefficientStandardErrors()
                : new double[0])
        .flatMapToDouble(Arrays::stream)
        .toArray();
  }
}
