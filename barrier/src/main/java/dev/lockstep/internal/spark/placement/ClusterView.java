package dev.lockstep.internal.spark.placement;

import dev.lockstep.LockstepException;
import dev.lockstep.RankLostException;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.config.Warnings;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spark.conf.SparkSettings;
import dev.lockstep.internal.spark.rpc.DepotDesk;
import dev.lockstep.internal.spark.rpc.DriverEndpoint;
import dev.lockstep.internal.spark.shim.ExecutorKeepAlive;
import dev.lockstep.internal.spark.shim.Lineage;
import dev.lockstep.internal.spark.task.RpcDriverClient;
import dev.lockstep.internal.spark.task.StageSpec;
import dev.lockstep.internal.spi.Backend;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.JavaSparkStatusTracker;
import org.apache.spark.rdd.RDD;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.resource.ResourceProfileBuilder;
import org.apache.spark.resource.TaskResourceRequests;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The driver's view of the executors, for one job: it finds slots and writes the plan. */
public final class ClusterView {
  private static final Logger LOG = LoggerFactory.getLogger(ClusterView.class);
  private static final Map<SparkContext, Shared> SHARED =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** What all jobs of one application share. It must not refer to the context, which is its key. */
  private record Shared(
      SlotAllocator queue,
      Map<Integer, ExecutorArrivals> arrivalsByProfile,
      RunningTasks started,
      DriverEndpoint desk,
      DepotDesk depots,
      Map<String, Integer> places,
      Map<Boolean, ResourceProfile> profiles,
      AtomicBoolean introduced) {}

  private final SparkContext context;
  private final SparkSettings settings;
  private final Options options;
  private final Backend backend;
  private final Shared shared;

  /** Null for the default executors. */
  private final @Nullable ResourceProfile executorProfile;

  public ClusterView(SparkContext context, Options options) {
    this(context, options, Optional::empty);
  }

  /**
   * The ranks run on the executors of the input's profile, unless only the default ones have GPUs.
   */
  public ClusterView(
      SparkContext context, Options options, Supplier<Optional<ResourceProfile>> ofInput) {
    SparkSettings defaults = new SparkSettings(context.conf());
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
    this.shared = SHARED.computeIfAbsent(context, unused -> share(context));
  }

  private static Shared share(SparkContext context) {
    DriverEndpoint desk = new DriverEndpoint(context.env().rpcEnv());
    desk.rpcEnv().setupEndpoint(DriverEndpoint.NAME, desk);
    RunningTasks started = new RunningTasks();
    context.addSparkListener(started);
    DepotDesk depots = new DepotDesk(context.env().rpcEnv(), started);
    depots.rpcEnv().setupEndpoint(DepotDesk.NAME, depots);
    return new Shared(
        new SlotAllocator(),
        new ConcurrentHashMap<>(),
        started,
        desk,
        depots,
        new HashMap<>(),
        new ConcurrentHashMap<>(),
        new AtomicBoolean());
  }

  public Options options() {
    return options;
  }

  public SparkContext context() {
    return context;
  }

  public String backend() {
    return backend.name();
  }

  public boolean gpusAssigned() {
    return settings.gpusAssigned();
  }

  public int maxFailures() {
    return settings.maxFailures();
  }

  int profileId() {
    return executorProfile == null ? 0 : executorProfile.id();
  }

  /** Logs where the application's first job runs. */
  public void introduce(List<RankSlot> slots) {
    if (!shared.introduced().getAndSet(true)) {
      LOG.info(
          "Lockstep's first job runs on the {} backend, with {} rank(s) on {} executor(s).",
          backend.name(),
          slots.size(),
          slots.stream().map(RankSlot::executor).distinct().count());
    }
  }

  /** Returns the running tasks of all stages of these Spark jobs. */
  public Set<RunningTasks.Task> runningTasks(List<Integer> jobIds) {
    JavaSparkStatusTracker tracker = JavaSparkContext.fromSparkContext(context).statusTracker();
    return jobIds.stream()
        .flatMap(id -> Stream.ofNullable(tracker.getJobInfo(id)))
        .flatMap(job -> IntStream.of(job.stageIds()).boxed())
        .flatMap(stage -> started().tasksOf(stage).stream())
        .collect(Collectors.toSet());
  }

  public DepotDesk depots() {
    return shared.depots();
  }

  public boolean isDynamic() {
    return settings.isDynamic();
  }

  public DriverEndpoint.Inbox openInbox() {
    return shared.desk().open();
  }

  public RunningTasks started() {
    return shared.started();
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

  /** Gives up on an executor. Killing a frozen one takes a while, but it is inactive from now. */
  public void replace(String executor) {
    if (!settings.isOneProcess()) {
      arrivals().expectChange();
      context.killAndReplaceExecutor(executor);
    }
  }

  public List<LiveExecutor> executors() {
    return LiveExecutor.list(context, settings, profileId());
  }

  /** The caller must close what it returns. */
  public ExecutorAwaiter awaiter(UnaryOperator<WaitPolicy> around) {
    return new ExecutorAwaiter(
        this,
        settings,
        arrivals(),
        backend.usesGpus(),
        around.apply(policy(Setting.START_TIMEOUT)));
  }

  private ExecutorArrivals arrivals() {
    return shared
        .arrivalsByProfile()
        .computeIfAbsent(profileId(), unused -> new ExecutorArrivals(System::currentTimeMillis));
  }

  /** The caller must close what it returns. */
  public ExecutorKeepAlive hold() {
    return new ExecutorKeepAlive(context, isDynamic());
  }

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
        .queue()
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

  /** Has a stage run on this job's executors. */
  public <R> RDD<R> onOwnExecutors(RDD<R> stage) {
    return executorProfile == null || Lineage.hasProfile(stage)
        ? stage
        : stage.withResources(executorProfile);
  }

  /**
   * Sets a loading stage's resources, and returns by executor how many of its tasks fit at once.
   */
  public Map<String, Integer> prepareToLoad(RDD<?> stage) {
    if (isDynamic()
        && Lineage.executorProfile(stage).filter(other -> other.id() != profileId()).isPresent()) {
      throw new IllegalArgumentException(
          "The input's resource profile has executors without GPUs, which cannot load it."
              + " Repartition it first, or give the profile GPUs.");
    }
    boolean allCores = freeOfGpus(onOwnExecutors(stage));
    return executors().stream()
        .collect(
            Collectors.toMap(
                LiveExecutor::id,
                executor -> Math.max(1, allCores ? executor.cpuSlots() : executor.slots())));
  }

  public StageSpec planForRun(
      SlotOffers offers, List<RankSlot> slots, boolean exactGpus, RpcDriverClient attempt) {
    int limit = SlotOffers.mostPerExecutor(backend.usesGpus() ? offers.slots() : slots);
    return plan(offers, slots, !exactGpus && settings.taskGpus() >= 1, limit, attempt);
  }

  public StageSpec planForLazy(SlotOffers offers, List<RankSlot> slots, boolean wholeGpuProfile) {
    return plan(
        offers, slots, wholeGpuProfile || settings.taskGpus() >= 1, Integer.MAX_VALUE, null);
  }

  /** Returns a profile that gives each task a whole GPU, if one is needed and Spark allows it. */
  public Optional<ResourceProfile> wholeGpuProfile(RDD<?> input) {
    // Spark 3 counts a task's whole GPU as one of the fractions that the executor was cut into.
    boolean allowed = !context.version().startsWith("3.");
    if (!backend.usesGpus()
        || !settings.gpusAssigned()
        || settings.taskGpus() >= 1
        || !allowed
        || input.getResourceProfile() != null) {
      return Optional.empty();
    }
    return Optional.of(profile(true));
  }

  /** Lets a stage that needs no GPU from Spark run on all cores, and returns whether Spark did. */
  private boolean freeOfGpus(RDD<?> stage) {
    // Under dynamic allocation, another profile would mean other executors.
    if (settings.taskGpus() > 0 && !isDynamic() && !Lineage.hasProfile(stage)) {
      try {
        // First, since a refusal inside withResources() would leave the stage with the profile.
        context.resourceProfileManager().addResourceProfile(profile(false));
        stage.withResources(profile(false));
        return true;
      } catch (Exception unsupported) {
        Warnings.once(
            "Only tasks with a share of a GPU can load here, which leaves cores idle. Lower %s. Spark says: %s"
                .formatted(SparkSettings.TASK_GPUS, unsupported.getMessage()));
      }
    }
    return false;
  }

  /** Spark never forgets a profile, so each kind is made once. */
  private ResourceProfile profile(boolean wholeGpu) {
    return shared
        .profiles()
        .computeIfAbsent(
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
  private StageSpec plan(
      SlotOffers offers,
      List<RankSlot> slots,
      boolean taskOwnsGpu,
      int maxPerExecutor,
      @Nullable RpcDriverClient attempt) {
    Map<String, List<String>> gpus =
        Stream.concat(slots.stream(), offers.slots().stream())
            .filter(RankSlot::gpu)
            .distinct()
            .collect(
                Collectors.groupingBy(
                    RankSlot::executor,
                    Collectors.mapping(RankSlot::address, Collectors.toList())));
    return new StageSpec(
        options,
        backend.name(),
        settings.gpusAssigned(),
        taskOwnsGpu ? Map.of() : gpus,
        maxPerExecutor,
        attempt);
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
    synchronized (shared.places()) {
      return SlotOffers.onUnassignedGpus(
          executors,
          1,
          options.get(Setting.SHARE_GPUS) ? Integer.MAX_VALUE : local,
          shared.places());
    }
  }

  WaitPolicy policy(Setting<Duration> limit) {
    return WaitPolicy.of(
        "The driver",
        options,
        limit,
        () -> {
          if (context.isStopped()) {
            throw new LockstepException("The SparkContext has stopped.");
          }
        });
  }
}
