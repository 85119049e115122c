// Written by DropInsTest from the registered drop-ins.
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

  public static final class ALS extends dev.lockstep.ml.ALS {
    public ALS() {}

    public ALS(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.recommendation.ALS(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }

  public static final class BinaryClassificationEvaluator
      extends dev.lockstep.ml.BinaryClassificationEvaluator {
    public BinaryClassificationEvaluator() {}

    public BinaryClassificationEvaluator(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.evaluation.BinaryClassificationEvaluator(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }

  public static final class ClusteringEvaluator extends dev.lockstep.ml.ClusteringEvaluator {
    public ClusteringEvaluator() {}

    public ClusteringEvaluator(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.evaluation.ClusteringEvaluator(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }

  public static final class DecisionTreeClassifier extends dev.lockstep.ml.DecisionTreeClassifier {
    public DecisionTreeClassifier() {}

    public DecisionTreeClassifier(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.classification.DecisionTreeClassifier(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }

  public static final class DecisionTreeRegressor extends dev.lockstep.ml.DecisionTreeRegressor {
    public DecisionTreeRegressor() {}

    public DecisionTreeRegressor(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.regression.DecisionTreeRegressor(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }

  public static final class GaussianMixture extends dev.lockstep.ml.GaussianMixture {
    public GaussianMixture() {}

    public GaussianMixture(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.clustering.GaussianMixture(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }

  public static final class GBTClassifier extends dev.lockstep.ml.GBTClassifier {
    public GBTClassifier() {}

    public GBTClassifier(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.classification.GBTClassifier(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }

  public static final class GBTRegressor extends dev.lockstep.ml.GBTRegressor {
    public GBTRegressor() {}

    public GBTRegressor(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.regression.GBTRegressor(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }

  public static final class GeneralizedLinearRegression
      extends dev.lockstep.ml.GeneralizedLinearRegression {
    public GeneralizedLinearRegression() {}

    public GeneralizedLinearRegression(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.regression.GeneralizedLinearRegression(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }

  public static final class KMeans extends dev.lockstep.ml.KMeans {
    public KMeans() {}

    public KMeans(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.clustering.KMeans(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }

  public static final class LinearRegression extends dev.lockstep.ml.LinearRegression {
    public LinearRegression() {}

    public LinearRegression(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.regression.LinearRegression(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }

  public static final class LinearSVC extends dev.lockstep.ml.LinearSVC {
    public LinearSVC() {}

    public LinearSVC(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.classification.LinearSVC(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }

  public static final class LogisticRegression extends dev.lockstep.ml.LogisticRegression {
    public LogisticRegression() {}

    public LogisticRegression(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.classification.LogisticRegression(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }

  public static final class MulticlassClassificationEvaluator
      extends dev.lockstep.ml.MulticlassClassificationEvaluator {
    public MulticlassClassificationEvaluator() {}

    public MulticlassClassificationEvaluator(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.evaluation.MulticlassClassificationEvaluator(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }

  public static final class PCA extends dev.lockstep.ml.PCA {
    public PCA() {}

    public PCA(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.feature.PCA(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }

  public static final class RandomForestClassifier extends dev.lockstep.ml.RandomForestClassifier {
    public RandomForestClassifier() {}

    public RandomForestClassifier(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.classification.RandomForestClassifier(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }

  public static final class RandomForestRegressor extends dev.lockstep.ml.RandomForestRegressor {
    public RandomForestRegressor() {}

    public RandomForestRegressor(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.regression.RandomForestRegressor(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }

  public static final class RegressionEvaluator extends dev.lockstep.ml.RegressionEvaluator {
    public RegressionEvaluator() {}

    public RegressionEvaluator(String uid) {
      super(uid);
    }

    @Override
    public MLWriter write() {
      var stock = new org.apache.spark.ml.evaluation.RegressionEvaluator(uid());
      return copyValues(stock, ParamMap.empty()).write();
    }
  }
}
