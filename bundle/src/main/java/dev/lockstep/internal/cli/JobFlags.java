package dev.lockstep.internal.cli;

import dev.lockstep.barrier.Lockstep;
import dev.lockstep.barrier.LockstepJob;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say where and how a command's jobs run. */
final class JobFlags {
  @Option(
      names = "--ranks",
      description = "The number of ranks. Default: one for each executor GPU.")
  @Nullable Integer ranks;

  @Option(
      names = "--option",
      paramLabel = "<key=value>",
      description = "Sets one of Lockstep's options.")
  Map<String, String> options = new LinkedHashMap<>();

  /** Checks the options first, since a cluster takes long to start. */
  JavaSparkContext start(String name) {
    Options unused = Options.of(options);
    return new JavaSparkContext(new SparkConf().setAppName(name));
  }

  LockstepJob<Object> job(JavaSparkContext spark) {
    LockstepJob<Object> job = job(spark, Options.of(options));
    return ranks == null ? job : job.ranks(ranks);
  }

  static LockstepJob<Object> job(JavaSparkContext spark, Options given) {
    LockstepJob<Object> job = Lockstep.on(spark.emptyRDD());
    for (Setting<?> setting : given.given()) {
      job = job.option(setting.key(), given.text(setting));
    }
    return job;
  }
}
