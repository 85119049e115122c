package dev.lockstep.internal.spark.job;

import dev.lockstep.barrier.RankFunction;
import dev.lockstep.internal.config.Warnings;
import dev.lockstep.internal.spark.conf.SparkSettings;
import dev.lockstep.internal.spark.placement.ClusterView;
import dev.lockstep.internal.spark.placement.LiveExecutor;
import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.placement.SlotOffers;
import dev.lockstep.internal.spark.shim.ContextShim;
import dev.lockstep.internal.spark.shim.ScalaBridge;
import dev.lockstep.internal.spark.shim.scheduler.LateBarrierRdd;
import dev.lockstep.internal.spark.shim.scheduler.Lineage;
import dev.lockstep.internal.spark.shim.scheduler.PreferredLocationRdd;
import dev.lockstep.internal.spark.task.BarrierTaskBody;
import dev.lockstep.internal.spark.task.RpcDriverClient;
import dev.lockstep.internal.spark.task.StageSpec;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.rdd.RDD;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.resource.ResourceProfileBuilder;
import org.apache.spark.resource.TaskResourceRequests;
import org.jspecify.annotations.Nullable;
import scala.reflect.ClassTag;

/** Builds a job's stages, and decides which resources their tasks ask Spark for. */
public final class StagePlanner {
  private final ClusterView cluster;
  private final SparkSettings settings;
  private final Map<Boolean, ResourceProfile> taskProfiles;

  StagePlanner(ClusterView cluster, Map<Boolean, ResourceProfile> taskProfiles) {
    this.cluster = cluster;
    this.settings = cluster.settings();
    this.taskProfiles = taskProfiles;
  }

  /** Returns the rows with each partition preferring the executor of its slot. */
  public static <T> RDD<T> preferring(RDD<T> rows, List<RankSlot> byPartition) {
    return new PreferredLocationRdd<>(rows, locations(byPartition));
  }

  /**
   * Returns the barrier stage of one attempt.
   *
   * @param exactGpus whether each rank needs its slot's own GPU, whichever Spark gives its task
   */
  public <T, R> RDD<R> attemptStage(
      RDD<T> rows,
      SlotOffers offers,
      List<RankSlot> slots,
      boolean exactGpus,
      RpcDriverClient driver,
      RankFunction<T, Iterator<R>> function) {
    boolean onGpus = cluster.backend().usesGpus();
    int limit = SlotOffers.mostPerExecutor(onGpus ? offers.slots() : slots);
    StageSpec spec = spec(offers, slots, !exactGpus && settings.taskGpus() >= 1, limit, driver);
    RDD<R> stage = onOwnExecutors(barrier(rows, slots, spec, function, ScalaBridge.anyTag()));
    return settings.isDynamic() ? new LateBarrierRdd<>(stage, locations(slots)) : stage;
  }

  /**
   * Returns a stage that cannot be resubmitted, so Spark itself must keep two ranks off one GPU.
   */
  public <T, R> RDD<R> lazyStage(
      RDD<T> rows,
      SlotOffers offers,
      List<RankSlot> slots,
      RankFunction<T, Iterator<R>> function,
      ClassTag<R> tag) {
    // Spark 3 counts a task's whole GPU as one of the fractions that the executor was cut into.
    boolean asksForWholeGpus =
        cluster.backend().usesGpus()
            && settings.gpusAssigned()
            && settings.taskGpus() < 1
            && !cluster.context().version().startsWith("3.")
            && rows.getResourceProfile() == null;
    boolean taskOwnsGpu = asksForWholeGpus || settings.taskGpus() >= 1;
    StageSpec spec = spec(offers, slots, taskOwnsGpu, Integer.MAX_VALUE, null);
    RDD<R> stage = barrier(rows, slots, spec, function, tag);
    return asksForWholeGpus ? stage.withResources(taskProfile(true)) : stage;
  }

  /**
   * Sets a loading stage's resources, and returns by executor how many of its tasks fit at once.
   */
  public Map<String, Integer> prepareToLoad(RDD<?> stage) {
    if (settings.isDynamic()
        && Lineage.executorProfile(stage)
            .filter(own -> own.id() != cluster.profileId())
            .isPresent()) {
      throw new IllegalArgumentException(
          "The input's resource profile has executors without GPUs, which cannot load it."
              + " Repartition it first, or give the profile GPUs.");
    }
    boolean allCores = freeOfGpus(onOwnExecutors(stage));
    return cluster.executors().stream()
        .collect(
            Collectors.toMap(
                LiveExecutor::id,
                executor -> Math.max(1, allCores ? executor.cpuSlots() : executor.slots())));
  }

  private static <T, R> RDD<R> barrier(
      RDD<T> rows,
      List<RankSlot> slots,
      StageSpec spec,
      RankFunction<T, Iterator<R>> function,
      ClassTag<R> tag) {
    return preferring(rows, slots)
        .barrier()
        .mapPartitions(new BarrierTaskBody<>(spec, function), false, tag);
  }

  private static List<String> locations(List<RankSlot> slots) {
    return slots.stream().map(RankSlot::location).toList();
  }

  private <R> RDD<R> onOwnExecutors(RDD<R> stage) {
    return Lineage.hasProfile(stage)
        ? stage
        : cluster.executorProfile().map(stage::withResources).orElse(stage);
  }

  /** Lets a stage that needs no GPU from Spark run on all cores, and returns whether Spark did. */
  private boolean freeOfGpus(RDD<?> stage) {
    // Under dynamic allocation, another profile would mean other executors.
    if (settings.taskGpus() > 0 && !settings.isDynamic() && !Lineage.hasProfile(stage)) {
      try {
        // First, since a refusal inside withResources() would leave the stage with the profile.
        ContextShim.register(cluster.context(), taskProfile(false));
        stage.withResources(taskProfile(false));
        return true;
      } catch (Exception unsupported) {
        Warnings.once(
            "Only tasks with a share of a GPU can load here, which leaves cores idle. Lower %s. Spark says: %s"
                .formatted(SparkSettings.TASK_GPUS, unsupported.getMessage()));
      }
    }
    return false;
  }

  private ResourceProfile taskProfile(boolean wholeGpu) {
    return taskProfiles.computeIfAbsent(
        wholeGpu,
        unused -> {
          TaskResourceRequests task =
              new TaskResourceRequests()
                  .cpus((int) Math.ceil(settings.conf().getDouble("spark.task.cpus", 1)));
          return new ResourceProfileBuilder()
              .require(wholeGpu ? task.resource(SparkSettings.GPU, 1) : task)
              .build();
        });
  }

  /** Each executor's booked GPUs come first, and its others serve if Spark sends it more ranks. */
  private StageSpec spec(
      SlotOffers offers,
      List<RankSlot> slots,
      boolean taskOwnsGpu,
      int maxPerExecutor,
      @Nullable RpcDriverClient driver) {
    Map<String, List<String>> gpus =
        Stream.concat(slots.stream(), offers.slots().stream())
            .filter(RankSlot::gpu)
            .distinct()
            .collect(
                Collectors.groupingBy(
                    RankSlot::executor,
                    Collectors.mapping(RankSlot::address, Collectors.toList())));
    return new StageSpec(
        cluster.options(),
        cluster.backend().name(),
        settings.gpusAssigned(),
        taskOwnsGpu ? Map.of() : gpus,
        maxPerExecutor,
        driver);
  }
}
