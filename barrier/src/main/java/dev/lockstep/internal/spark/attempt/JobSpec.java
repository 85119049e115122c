package dev.lockstep.internal.spark.attempt;

import static java.util.Objects.requireNonNull;

import dev.lockstep.CtaPolicy;
import dev.lockstep.LockstepException;
import dev.lockstep.barrier.RankFunction;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.spark.conf.SparkSettings;
import dev.lockstep.internal.spark.input.Input;
import dev.lockstep.internal.spark.job.DriverServices;
import dev.lockstep.internal.spark.job.JobContext;
import dev.lockstep.internal.spark.placement.ClusterView;
import dev.lockstep.internal.spark.placement.ExecutorAwaiter;
import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.placement.SlotOffers;
import dev.lockstep.internal.spark.shim.ContextShim;
import dev.lockstep.internal.spark.shim.Interrupts;
import dev.lockstep.internal.spark.shim.scheduler.JobLabel;
import dev.lockstep.internal.spark.shim.scheduler.QueuedJob;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.rdd.RDD;
import org.jspecify.annotations.Nullable;
import scala.reflect.ClassTag;

/**
 * A job as the user has described it, in Java or in Scala.
 *
 * @param name starts the descriptions in Spark's list of jobs
 */
public record JobSpec<T>(String name, Input<T> input, OptionalInt ranks, Options overrides) {

  public JobSpec(Input<T> input) {
    this("Lockstep", input, OptionalInt.empty(), Options.DEFAULTS);
  }

  public JobSpec<T> withName(String other) {
    return new JobSpec<>(requireNonNull(other, "The name is null."), input, ranks, overrides);
  }

  public JobSpec<T> withRanks(int count) {
    if (count < 1) {
      throw new IllegalArgumentException(
          "Asked for %d ranks, but a job needs at least 1.".formatted(count));
    }
    return new JobSpec<>(name, input, OptionalInt.of(count), overrides);
  }

  public JobSpec<T> withOption(String key, String value) {
    return new JobSpec<>(name, input, ranks, overrides.with(key, value));
  }

  public JobSpec<T> withCtaPolicy(CtaPolicy policy) {
    return withOption("ctaPolicy", requireNonNull(policy, "The policy is null.").name());
  }

  public <R> List<R> run(RankFunction<T, R> function) {
    requireNonNull(function, "The function is null.");
    return run("run", job -> function);
  }

  /**
   * Runs a function that is made anew for each stage that is submitted.
   *
   * @param action for Spark's list of jobs
   */
  public <R> List<R> run(String action, Function<JobContext, RankFunction<T, R>> functions) {
    JobBody<List<R>> body =
        new JobBody<>() {
          private @Nullable RDD<T> rows;

          @Override
          public void prepare(int count) {
            rows = JobSpec.prepare(() -> input.partitioned(count));
          }

          @Override
          public AttemptResult<List<R>> run(BookedRanks booked) {
            return booked.run(requireNonNull(rows), single(functions.apply(booked.job())));
          }
        };
    return JobLabel.during(
        input.context(), name + ": " + action, () -> JobRunner.run(context(), ranks, body));
  }

  public <R> RDD<R> mapPartitions(RankFunction<T, Iterator<R>> function, ClassTag<R> tag) {
    requireNonNull(function, "The function is null.");
    return JobLabel.during(
        input.context(), name + ": mapPartitions", () -> lazyStage(function, tag));
  }

  /** Returns the job's own options over those that are set in Spark now, within the limits. */
  public Options options() {
    return new SparkSettings(ContextShim.conf(input.context()))
        .limits()
        .apply(input.options().with(overrides));
  }

  /** Reads the settings as they are now, and chooses the backend. */
  public JobContext context() {
    DriverServices services = DriverServices.of(input.context());
    ClusterView cluster =
        new ClusterView(
            input.context(),
            services.placement(),
            options(),
            () -> prepare(input::executorProfile));
    return new JobContext(name, cluster, services);
  }

  private static <T, R> RankFunction<T, Iterator<R>> single(RankFunction<T, R> function) {
    return (comm, rows) -> Collections.singletonList(function.call(comm, rows)).iterator();
  }

  private <R> RDD<R> lazyStage(RankFunction<T, Iterator<R>> function, ClassTag<R> tag) {
    JobContext job = context();
    if (job.cluster().settings().isDynamic()) {
      throw new LockstepException(
          "Under dynamic allocation Spark refuses the barrier stage of mapPartitions(). Use run(),"
              + " foreach() or toDataset(), or set spark.dynamicAllocation.enabled=false.");
    }
    SlotOffers offers;
    try (QueuedJob queued = new QueuedJob(input.context(), name);
        ExecutorAwaiter awaiter = job.cluster().awaiter(queued::around)) {
      offers = awaiter.await(ranks);
    }
    int count = ranks.orElse(offers.defaultRanks());
    List<RankSlot> slots = offers.choose(count, Set.of());
    job.services().logFirstJob(job.cluster().backend().name(), slots);
    return job.planner()
        .lazyStage(prepare(() -> input.partitioned(count)), offers, slots, function, tag);
  }

  /** Runs a step of Spark's on the input, which may throw checked exceptions undeclared. */
  public static <V> V prepare(Supplier<V> input) {
    try {
      return input.get();
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      Interrupts.check(e);
      throw new LockstepException("Cannot prepare the job's input: " + e.getMessage(), e);
    }
  }
}
