package dev.lockstep.internal.cli;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.spark.conf.SparkSettings;
import dev.lockstep.internal.spark.job.DriverServices;
import dev.lockstep.internal.spark.job.StagePlanner;
import dev.lockstep.internal.spark.placement.ClusterView;
import dev.lockstep.internal.spark.placement.ExecutorAwaiter;
import dev.lockstep.internal.spark.placement.LiveExecutor;
import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.shim.TaskShim;
import dev.lockstep.internal.spi.Backends;
import dev.lockstep.internal.spi.DeviceRequest;
import java.io.Serializable;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/**
 * Runs a probe once on each executor, in ordinary tasks, which need no executor to reach another.
 */
public final class ExecutorProbe {
  private static final int TRIES = 5;

  /** What a probe gets: the GPUs that Spark gave its executor, or else the host's first. */
  public interface Probe<R> extends Serializable {
    R call(String executor, List<DeviceRequest> devices);
  }

  private ExecutorProbe() {}

  /** Returns the answers by executor, or an empty one for an executor that took no task. */
  public static <R> Map<String, Optional<R>> run(
      SparkContext context, Options options, OptionalInt ranks, Probe<R> probe) {
    ClusterView cluster =
        new ClusterView(
            context,
            DriverServices.of(context).placement(),
            Backends.moveTo("cpu", options),
            Optional::empty);
    try (ExecutorAwaiter awaiter = cluster.awaiter(UnaryOperator.identity())) {
      awaiter.await(ranks);
      return ask(context, options, cluster.executors(), probe);
    }
  }

  private static <R> Map<String, Optional<R>> ask(
      SparkContext context, Options options, List<LiveExecutor> executors, Probe<R> probe) {
    Map<String, List<String>> gpus =
        executors.stream().collect(Collectors.toMap(LiveExecutor::id, LiveExecutor::gpus));
    Map<String, Optional<R>> answers = new LinkedHashMap<>();
    executors.forEach(executor -> answers.put(executor.id(), Optional.empty()));
    for (int round = 0; round < TRIES && answers.containsValue(Optional.empty()); round++) {
      List<RankSlot> slots =
          executors.stream()
              .filter(executor -> answers.getOrDefault(executor.id(), Optional.empty()).isEmpty())
              .map(executor -> new RankSlot(executor.id(), executor.host(), "", false))
              .toList();
      JavaRDD<Integer> one =
          JavaSparkContext.fromSparkContext(context)
              .parallelize(Collections.nCopies(slots.size(), 0), slots.size());
      JavaFutureAction<List<Tuple2<String, R>>> job =
          StagePlanner.preferring(one.rdd(), slots)
              .toJavaRDD()
              .map(unused -> here(options, gpus, probe))
              .collectAsync();
      try {
        job.get(options.get(Setting.TIMEOUT).toNanos(), TimeUnit.NANOSECONDS)
            .forEach(answer -> answers.put(answer._1(), Optional.of(answer._2())));
      } catch (ExecutionException | TimeoutException | InterruptedException e) {
        job.cancel(true);
        throw new LockstepException(
            "The executors ran no plain task: %s. See their logs.".formatted(e), e);
      }
    }
    return answers;
  }

  /** Public only because a serialisable lambda calls it. */
  public static <R> Tuple2<String, R> here(
      Options options, Map<String, List<String>> gpus, Probe<R> probe) {
    SparkEnv env = SparkEnv.get();
    List<String> assigned = gpus.getOrDefault(env.executorId(), List.of());
    String host = TaskShim.host(env);
    List<DeviceRequest> devices =
        (assigned.isEmpty() ? List.of("0") : assigned)
            .stream()
                .map(
                    address ->
                        new DeviceRequest(
                            address,
                            !assigned.isEmpty(),
                            host,
                            options,
                            new SparkSettings(env.conf())::get))
                .toList();
    return new Tuple2<>(env.executorId(), probe.call(env.executorId(), devices));
  }
}
