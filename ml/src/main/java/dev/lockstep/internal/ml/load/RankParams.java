package dev.lockstep.internal.ml.load;

import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.LockstepJob;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.ml.param.IntParam;
import org.apache.spark.ml.param.ParamValidators;
import org.apache.spark.ml.param.Params;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * The two parameters that the estimators add. The stock models do not have them, so they stay out
 * of those. Parameters are equal by owner and name, so these need no fields.
 */
public final class RankParams {
  private static final String RANKS = "ranks";
  private static final String OPTIONS = "options";
  public static final List<String> NAMES = List.of(RANKS, OPTIONS);

  private RankParams() {}

  public static IntParam ranks(Params owner) {
    return new IntParam(
        owner.uid(),
        RANKS,
        "the number of ranks (>= 0); 0 takes one for each executor GPU, or on the CPU backend for"
            + " each executor",
        ParamValidators.gtEq(0));
  }

  public static StringArrayParam options(Params owner) {
    return new StringArrayParam(owner, OPTIONS, "Lockstep's options, each as key=value");
  }

  public static int getRanks(Params owner) {
    return owner.isDefined(ranks(owner)) ? (Integer) owner.getOrDefault(ranks(owner)) : 0;
  }

  public static String[] getOptions(Params owner) {
    return owner.isDefined(options(owner))
        ? owner.getOrDefault(options(owner)).clone()
        : new String[0];
  }

  /** Checks it now, so that the error comes from the line that has the mistake. */
  public static void setOption(Params owner, String key, String value) {
    Lockstep.checkOption(key, value);
    Stream<String> others =
        Arrays.stream(getOptions(owner)).filter(entry -> !entry.startsWith(key + "="));
    owner.set(
        options(owner), Stream.concat(others, Stream.of(key + "=" + value)).toArray(String[]::new));
  }

  /** Returns the options of a query's session, and over them the estimator's. */
  public static Map<String, String> optionsFor(Dataset<Row> query, Params owner) {
    return withOptions(Lockstep.on(query), owner).options();
  }

  /** Returns the job that loads an estimator's rows. With 0 ranks it has the default number. */
  public static <T> LockstepJob<T> job(
      JavaRDD<T> rows, String name, int ranks, Map<String, String> options) {
    LockstepJob<T> job = Lockstep.on(rows).named(name);
    for (Map.Entry<String, String> option : options.entrySet()) {
      job = job.option(option.getKey(), option.getValue());
    }
    return ranks > 0 ? job.ranks(ranks) : job;
  }

  /** Returns the job with an estimator's options. */
  private static <T> LockstepJob<T> withOptions(LockstepJob<T> plain, Params owner) {
    LockstepJob<T> job = plain;
    for (String entry : getOptions(owner)) {
      String[] parts = entry.split("=", 2);
      if (parts.length < 2) {
        throw new IllegalArgumentException(
            "The option '%s' has no value. Write it as key=value.".formatted(entry));
      }
      job = job.option(parts[0], parts[1]);
    }
    return job;
  }
}
