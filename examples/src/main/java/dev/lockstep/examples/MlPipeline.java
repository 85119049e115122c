package dev.lockstep.examples;

import dev.lockstep.ml.LogisticRegression;
import dev.lockstep.ml.PCA;
import java.util.Locale;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.classification.LogisticRegressionModel;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** An ordinary Spark ML pipeline. Only two of its imports are Lockstep's. */
public final class MlPipeline {
  private MlPipeline() {}

  public static void main(String[] args) {
    try (SparkSession spark = SparkSession.builder().appName("Lockstep MlPipeline").getOrCreate()) {
      Dataset<Row> data =
          spark
              .range(0, 20_000, 1, 4)
              .selectExpr("3 * randn(1) as a", "2 * randn(2) as b", "0.1 * randn(3) as noise")
              .selectExpr("*", "double(a - b + 0.5 * randn(4) > 0) as label")
              .cache();

      VectorAssembler assembler =
          new VectorAssembler().setInputCols(new String[] {"a", "b", "noise"}).setOutputCol("raw");
      PCA pca = new PCA().setInputCol("raw").setOutputCol("features").setK(2);
      LogisticRegression logistic = new LogisticRegression().setMaxIter(50).setRegParam(0.001);

      PipelineModel model =
          new Pipeline().setStages(new PipelineStage[] {assembler, pca, logistic}).fit(data);

      // The stages of the model are Spark's own classes.
      LogisticRegressionModel fitted = (LogisticRegressionModel) model.stages()[2];
      System.out.printf(
          Locale.ROOT,
          "accuracy %.2f after %d iterations%n",
          fitted.summary().accuracy(),
          fitted.summary().totalIterations());
    }
  }
}
