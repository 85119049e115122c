package dev.lockstep.internal.spark.job;

import static java.util.Objects.requireNonNull;

import dev.lockstep.CtaPolicy;
import dev.lockstep.LockstepException;
import dev.lockstep.barrier.RankFunction;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.spark.input.Input;
import dev.lockstep.internal.spark.placement.ClusterView;
import dev.lockstep.internal.spark.placement.ExecutorAwaiter;
import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.placement.SlotOffers;
import dev.lockstep.internal.spark.shim.Interrupts;
import dev.lockstep.internal.spark.shim.JobLabel;
import dev.lockstep.internal.spark.shim.PreferredLocationRdd;
import dev.lockstep.internal.spark.shim.QueuedJob;
import dev.lockstep.internal.spark.task.BarrierTaskBody;
import dev.lockstep.internal.spark.task.StageSpec;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.spark.rdd.RDD;
import org.apache.spark.resource.ResourceProfile;
import org.jspecify.annotations.Nullable;
import scala.reflect.ClassTag;

/**
 * The driver's side of a job: what the Java and the Scala builder share.
 *
 * @param name starts the descriptions in Spark's list of jobs
 */
public record JobSpec<T>(String name, Input<T> input, OptionalInt ranks, Options overrides) {

  public JobSpec(Input<T> input) {
    this("Lockstep", input, OptionalInt.empty(), Options.DEFAULTS);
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
    RankFunction<T, Iterator<R>> single =
        (comm, rows) -> Collections.singletonList(function.call(comm, rows)).iterator();
    JobRunner.Script<R> script =
        new JobRunner.Script<>() {
          private @Nullable RDD<T> rows;

          @Override
          public void prepare(int count) {
            rows = JobSpec.prepare(() -> input.partitioned(count));
          }

          @Override
          public List<R> play(List<RankSlot> slots, JobRunner.Stage<R> stage) {
            return stage.run(requireNonNull(rows), single);
          }
        };
    return JobLabel.during(
        input.context(),
        name + ": run",
        () -> new JobRunner<>(cluster(), name, script).toEnd(ranks));
  }

  public <R> RDD<R> mapPartitions(RankFunction<T, Iterator<R>> function, ClassTag<R> tag) {
    requireNonNull(function, "The function is null.");
    return JobLabel.during(
        input.context(), name + ": mapPartitions", () -> lazyStage(function, tag));
  }

  private <R> RDD<R> lazyStage(RankFunction<T, Iterator<R>> function, ClassTag<R> tag) {
    ClusterView cluster = cluster();
    if (cluster.isDynamic()) {
      throw new LockstepException(
          "Under dynamic allocation Spark refuses the barrier stage of mapPartitions(). Use run()"
              + " or foreach(), or set spark.dynamicAllocation.enabled=false.");
    }
    SlotOffers offers;
    try (QueuedJob queued = new QueuedJob(input.context(), name);
        ExecutorAwaiter awaiter = cluster.awaiter(queued::around)) {
      offers = awaiter.await(ranks);
    }
    int count = ranks.orElse(offers.defaultRanks());
    List<RankSlot> slots = offers.choose(count, Set.of());
    cluster.introduce(slots);
    RDD<T> rows = prepare(() -> input.partitioned(count));
    // This stage cannot be resubmitted, so Spark itself must keep two ranks off one GPU.
    Optional<ResourceProfile> profile = cluster.wholeGpuProfile(rows);
    RDD<R> stage =
        stage(rows, slots, cluster.planForLazy(offers, slots, profile.isPresent()), function, tag);
    return profile.map(stage::withResources).orElse(stage);
  }

  public ClusterView cluster() {
    return new ClusterView(
        input.context(), input.options().with(overrides), () -> prepare(input::executorProfile));
  }

  static <T, R> RDD<R> stage(
      RDD<T> rows,
      List<RankSlot> slots,
      StageSpec plan,
      RankFunction<T, Iterator<R>> function,
      ClassTag<R> tag) {
    return new PreferredLocationRdd<>(rows, slots)
        .barrier()
        .mapPartitions(new BarrierTaskBody<>(plan, function), false, tag);
  }

  /** Scala code throws checked exceptions that it does not declare. */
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
