package dev.lockstep.examples;

import dev.lockstep.ml.ALS;
import dev.lockstep.ml.Models;
import dev.lockstep.ml.RegressionEvaluator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.apache.commons.io.FileUtils;
import org.apache.spark.ml.recommendation.ALSModel;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Trains a recommender, saves it, and serves a few users from the saved model. A user likes the
 * items of one of five genres: those whose number leaves the same remainder as the user's.
 */
public final class Recommender {
  private Recommender() {}

  public static void main(String[] args) throws IOException {
    // On a cluster, save to a file system that all executors share.
    Path folder = Files.createTempDirectory("recommender");
    try (SparkSession spark =
        SparkSession.builder().appName("Lockstep Recommender").getOrCreate()) {
      Dataset<Row> ratings =
          spark
              .range(0, 40_000, 1, 4)
              .selectExpr("id", "pmod(hash(id), 500) as user", "pmod(hash(-id, 1), 200) as item")
              .selectExpr("*", "if(user % 5 = item % 5, 4.5, 2) + 0.3 * randn(1) as rating");

      ALSModel model =
          new ALS()
              .setRank(8)
              .setRegParam(0.02)
              .setColdStartStrategy("drop")
              .fit(ratings.where("id % 10 > 0"));
      double error =
          new RegressionEvaluator()
              .setLabelCol("rating")
              .evaluate(model.transform(ratings.where("id % 10 = 0")));
      System.out.printf(Locale.ROOT, "held-out RMSE %.2f%n", error);
      model.write().overwrite().save(folder.toString());

      // The files are Spark's own, so plain Spark could serve them too.
      ALSModel served = Models.accelerate(ALSModel.load(folder.toString()));
      served
          .recommendForUserSubset(spark.range(3).toDF("user"), 4)
          .selectExpr(
              "user",
              "recommendations.item as items",
              "transform(recommendations.item, item -> item % 5) as genres")
          .orderBy("user")
          .show(false);
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }
}
