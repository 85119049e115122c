package dev.lockstep.compatibility;

import dev.lockstep.ml.KMeans;
import dev.lockstep.ml.LinearRegression;
import dev.lockstep.ml.LogisticRegression;
import dev.lockstep.ml.PCA;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.classification.OneVsRest;
import org.apache.spark.ml.evaluation.BinaryClassificationEvaluator;
import org.apache.spark.ml.evaluation.MulticlassClassificationEvaluator;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.tuning.CrossValidator;
import org.apache.spark.ml.tuning.TrainValidationSplit;
import org.apache.spark.sql.SparkSession;

/** The program that writes a release's records on the JVM. {@code add-release} runs it. */
public final class Recorder {
  private Recorder() {}

  public static void main(String[] arguments) throws IOException {
    Path release = Path.of(arguments[0]);
    Files.write(
        release.resolve("java.txt"), new JavaApi(JavaApi.classesOf(Releases.JAR)).signatures());
    Files.write(release.resolve("options.txt"), OptionValues.lines());
    SparkSession spark = SparkSession.builder().getOrCreate();
    saveEstimators(release.resolve("saved/java") + "/");
    spark.stop();
  }

  /** Each has two ranks and a timeout of 90s, and fits the columns label, weight and features. */
  private static void saveEstimators(String folder) throws IOException {
    new LinearRegression()
        .setRegParam(0.25)
        .setWeightCol("weight")
        .setRanks(2)
        .setOption("timeout", "90s")
        .setOption("MAX_ATTEMPTS", "2")
        .save(folder + "linear");
    new KMeans()
        .setK(3)
        .setMaxIter(4)
        .setRanks(2)
        .setOption("timeout", "90s")
        .setOption("spark.lockstep.strict", "true")
        .save(folder + "kmeans");
    LogisticRegression logistic =
        new LogisticRegression()
            .setMaxIter(3)
            .setThreshold(0.4)
            .setRanks(2)
            .setOption("timeout", "90s")
            .setOption("maxCTAs", "8");
    logistic.save(folder + "logistic");
    PCA pca =
        new PCA()
            .setK(2)
            .setInputCol("features")
            .setOutputCol("components")
            .setRanks(2)
            .setOption("timeout", "90s")
            .setOption("maxObjectSize", "64m");
    pca.save(folder + "pca");

    ParamMap first = new ParamMap().put(logistic.regParam(), 0.5).put(logistic.ranks(), 1);
    ParamMap second = new ParamMap().put(logistic.options(), new String[] {"timeout=2m"});
    new TrainValidationSplit()
        .setEstimator(new OneVsRest().setClassifier(logistic))
        .setEvaluator(new MulticlassClassificationEvaluator())
        .setEstimatorParamMaps(new ParamMap[] {first})
        .save(folder + "train-validation-split");
    new CrossValidator()
        .setEstimator(logistic)
        .setEvaluator(new BinaryClassificationEvaluator())
        .setEstimatorParamMaps(new ParamMap[] {first, second})
        .setNumFolds(2)
        .save(folder + "cross-validator");
    new Pipeline()
        .setStages(new PipelineStage[] {pca, logistic.setFeaturesCol("components")})
        .save(folder + "pipeline");
  }
}
