package dev.lockstep.internal.spark.placement;

import dev.lockstep.LockstepException;
import dev.lockstep.RankLostException;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spark.conf.SparkSettings;
import dev.lockstep.internal.spark.shim.ContextShim;
import dev.lockstep.internal.spark.shim.scheduler.ExecutorKeepAlive;
import dev.lockstep.internal.spark.shim.scheduler.ExecutorShim;
import dev.lockstep.internal.spi.Backend;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceProfile;
import org.jspecify.annotations.Nullable;

/**
 * The executors as one job sees them from the driver: which slots they offer, and the booking of
 * those.
 */
public final class ClusterView {
  private final SparkContext context;
  private final SparkSettings settings;
  private final Options options;
  private final Backend backend;
  private final PlacementState shared;

  /** Null for the default executors. */
  private final @Nullable ResourceProfile executorProfile;

  /**
   * The ranks run on the executors of the input's profile, unless only the default ones have GPUs.
   */
  public ClusterView(
      SparkContext context,
      PlacementState shared,
      Options options,
      Supplier<Optional<ResourceProfile>> ofInput) {
    SparkSettings defaults = new SparkSettings(ContextShim.conf(context));
    // Spark starts executors for a profile only under dynamic allocation.
    this.executorProfile =
        (defaults.isDynamic() ? ofInput.get() : Optional.<ResourceProfile>empty())
            .filter(profile -> defaults.under(profile).gpusAssigned() || !defaults.gpusAssigned())
            .orElse(null);
    this.context = context;
    this.settings = executorProfile == null ? defaults : defaults.under(executorProfile);
    this.options = options;
    settings.checkTasksGetGpus();
    settings.checkTrace(options);
    this.backend = settings.backend(options);
    this.shared = shared;
  }

  public Options options() {
    return options;
  }

  public SparkContext context() {
    return context;
  }

  public Backend backend() {
    return backend;
  }

  /** Returns the settings as they are for this job's executors. */
  public SparkSettings settings() {
    return settings;
  }

  /** Returns the resource profile of this job's executors, unless they are the default ones. */
  public Optional<ResourceProfile> executorProfile() {
    return Optional.ofNullable(executorProfile);
  }

  public int profileId() {
    return executorProfile == null ? 0 : executorProfile.id();
  }

  public boolean stillHas(List<RankSlot> slots) {
    return firstLost(slots).isEmpty();
  }

  /** Throws the loss of a slot's executor. */
  public void checkStillHas(List<RankSlot> slots) {
    Optional<RankSlot> lost = firstLost(slots);
    if (lost.isPresent()) {
      throw new RankLostException(
          "An executor of the job was lost: executor %s (host %s), while data was loading."
              .formatted(lost.get().executor(), lost.get().host()));
    }
  }

  private Optional<RankSlot> firstLost(List<RankSlot> slots) {
    Set<RankSlot> offered = Set.copyOf(offers(executors()).slots());
    return slots.stream().filter(slot -> !offered.contains(slot)).findFirst();
  }

  /** Returns how many ranks a job that had these slots should have now. */
  public int ranksFor(List<RankSlot> earlier) {
    OptionalInt fewest = options.get(Setting.MIN_RANKS);
    if (fewest.isEmpty()) {
      return earlier.size();
    }
    SlotOffers offers = offers(executors());
    int left = (int) earlier.stream().filter(offers.slots()::contains).count();
    return Math.min(
        earlier.size(), Math.max(fewest.getAsInt(), Math.max(left, offers.defaultRanks())));
  }

  /** Gives up on an executor, and has Spark start another. */
  public void replace(String executor) {
    if (!settings.isOneProcess()) {
      arrivals().expectChange();
      ExecutorShim.killAndReplace(context, executor);
    }
  }

  public List<LiveExecutor> executors() {
    return LiveExecutor.list(context, settings, profileId());
  }

  /** The caller must close what it returns. */
  public ExecutorAwaiter awaiter(UnaryOperator<WaitPolicy> around) {
    return new ExecutorAwaiter(this, arrivals(), around.apply(policy(Setting.START_TIMEOUT)));
  }

  private ExecutorArrivals arrivals() {
    return shared.arrivals(profileId());
  }

  /** The caller must close what it returns. */
  public ExecutorKeepAlive keepAlive() {
    return new ExecutorKeepAlive(context, settings.isDynamic());
  }

  /** Waits for slots, as {@link SlotAllocator.Request} describes them. */
  public SlotAllocator.Booking book(
      SlotOffers offers, int ranks, List<RankSlot> near, Set<Long> data, WaitPolicy policy) {
    if (TaskContext.get() instanceof BarrierTaskContext outer) {
      // The other ranks keep their GPUs, but may give their task slots back.
      int held = backend.usesGpus() ? outer.getTaskInfos().length : 1;
      if (ranks > offers.slots().size() - held) {
        throw new IllegalStateException(
            "A job of %d rank(s) was started inside a rank, whose own job holds %d of the %s. Start it from the driver's code."
                .formatted(ranks, held, offers.count()));
      }
    }
    return shared
        .allocator()
        .book(
            new SlotAllocator.Request(offers, ranks, near, data, TaskContext.get() != null),
            policy.start("this application's other Lockstep jobs to end"));
  }

  /** In local mode a task can start a job, which may then be waiting for the task's own. */
  public WaitPolicy queuePolicy() {
    return policy(TaskContext.get() == null ? Setting.QUEUE_TIMEOUT : Setting.TIMEOUT);
  }

  /** Says why the slots are too few for that many ranks. */
  String shortage(SlotOffers offers, int ranks) {
    boolean guessed = backend.usesGpus() && !settings.gpusAssigned();
    if (guessed && settings.isLocal() && backend.localGpus(options) == 0) {
      return "Asked for %d rank(s) on the %s backend, but this host has no GPU that it can use. Set %s=cpu, or see what bin/lockstep doctor finds."
          .formatted(ranks, backend.name(), Setting.BACKEND);
    }
    return offers.shortage(ranks)
        + (guessed && !settings.isLocal()
            ? " Spark assigned no GPUs, so each executor is taken to have one. Set %s."
                .formatted(SparkSettings.EXECUTOR_GPUS)
            : "");
  }

  SlotOffers offers(List<LiveExecutor> executors) {
    if (!backend.usesGpus()) {
      return SlotOffers.onCpus(executors);
    }
    if (settings.gpusAssigned()) {
      return SlotOffers.onAssignedGpus(executors);
    }
    // With none in sight, one rank still runs, and says what its host lacks.
    int local = settings.isLocal() ? Math.max(1, backend.localGpus(options)) : Integer.MAX_VALUE;
    if (settings.isOneProcess()) {
      return SlotOffers.onUnassignedGpus(executors, local, local, new HashMap<>());
    }
    return shared.oneGpuEach(
        executors, options.get(Setting.SHARE_GPUS) ? Integer.MAX_VALUE : local);
  }

  public void checkRunning() {
    if (context.isStopped()) {
      throw new LockstepException("The SparkContext has stopped.");
    }
  }

  private WaitPolicy policy(Setting<Duration> limit) {
    return WaitPolicy.of("The driver", options, limit, this::checkRunning);
  }
}
