package dev.lockstep.internal.ml.mixture;

import dev.lockstep.internal.ml.fit.FitRunner;
import dev.lockstep.internal.ml.load.Columns;
import dev.lockstep.internal.spark.shim.mllib.models.MixtureModels;
import java.util.stream.Stream;
import org.apache.spark.ml.clustering.GaussianMixture;
import org.apache.spark.ml.clustering.GaussianMixtureModel;
import org.apache.spark.ml.linalg.DenseMatrix;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.stat.distribution.MultivariateGaussian;
import org.apache.spark.sql.Dataset;

/**
 * The driver's side of a Gaussian mixture: it reads the parameters, fits, and makes MLlib's model.
 */
@SuppressWarnings("serial") // Its forecast travels only to the tasks of its own job.
public final class MixtureTrainer {
  private MixtureTrainer() {}

  public static GaussianMixtureModel train(GaussianMixture from, Dataset<?> dataset) {
    // MLlib's start can draw a row of the weight 0, so those are kept.
    Columns columns =
        new Columns(from.getFeaturesCol(), "", false, Columns.weightOf(from), true, "", "");
    Mixture.Fit fit;
    try (FitRunner runner =
        FitRunner.on(
            dataset,
            columns,
            from,
            0,
            (passes, classes) -> {
              passes.moments();
              passes.grams(Mixture.SHARES);
            })) {
      runner.checkWeighted(columns);
      fit = runner.run(new Mixture(from.getK(), from.getMaxIter(), from.getTol(), from.getSeed()));
    }
    return MixtureModels.create(
        from,
        dataset,
        Stream.of(fit.gaussians()).mapToDouble(Gaussian::weight).toArray(),
        Stream.of(fit.gaussians())
            .map(MixtureTrainer::distribution)
            .toArray(MultivariateGaussian[]::new),
        fit.logLikelihood(),
        fit.iterations());
  }

  private static MultivariateGaussian distribution(Gaussian gaussian) {
    int d = gaussian.mean().length;
    return new MultivariateGaussian(
        Vectors.dense(gaussian.mean()), new DenseMatrix(d, d, gaussian.covariance()));
  }
}
