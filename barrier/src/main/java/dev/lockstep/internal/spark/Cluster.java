package dev.lockstep.internal.spark;

import dev.lockstep.LockstepException;
import dev.lockstep.RankLostException;
import dev.lockstep.internal.Options;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Warnings;
import dev.lockstep.internal.Watch;
import dev.lockstep.internal.backend.Backend;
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

/** The driver's view of the executors, for one job: it finds seats and writes the plan. */
final class Cluster {
  private static final Logger LOG = LoggerFactory.getLogger(Cluster.class);
  private static final Map<SparkContext, Shared> SHARED =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** What all jobs of one application share. It must not refer to the context, which is its key. */
  private record Shared(
      SeatQueue queue,
      Map<Integer, ExecutorCensus> censusByProfile,
      StartedStages started,
      RunDesk desk,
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

  Cluster(SparkContext context, Options options) {
    this(context, options, Optional::empty);
  }

  /**
   * The ranks run on the executors of the input's profile, unless only the default ones have GPUs.
   */
  Cluster(SparkContext context, Options options, Supplier<Optional<ResourceProfile>> ofInput) {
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
    RunDesk desk = new RunDesk(context.env().rpcEnv());
    desk.rpcEnv().setupEndpoint(RunDesk.NAME, desk);
    StartedStages started = new StartedStages();
    context.addSparkListener(started);
    DepotDesk depots = new DepotDesk(context.env().rpcEnv(), started);
    depots.rpcEnv().setupEndpoint(DepotDesk.NAME, depots);
    return new Shared(
        new SeatQueue(),
        new ConcurrentHashMap<>(),
        started,
        desk,
        depots,
        new HashMap<>(),
        new ConcurrentHashMap<>(),
        new AtomicBoolean());
  }

  Options options() {
    return options;
  }

  SparkContext context() {
    return context;
  }

  String backend() {
    return backend.name();
  }

  boolean gpusAssigned() {
    return settings.gpusAssigned();
  }

  int maxFailures() {
    return settings.maxFailures();
  }

  int profileId() {
    return executorProfile == null ? 0 : executorProfile.id();
  }

  /** Logs where the application's first job runs. */
  void introduce(List<Seat> seats) {
    if (!shared.introduced().getAndSet(true)) {
      LOG.info(
          "Lockstep's first job runs on the {} backend, with {} rank(s) on {} executor(s).",
          backend.name(),
          seats.size(),
          seats.stream().map(Seat::executor).distinct().count());
    }
  }

  /** Returns the running tasks of all stages of these Spark jobs. */
  Set<StartedStages.Task> runningTasks(List<Integer> jobIds) {
    JavaSparkStatusTracker tracker = JavaSparkContext.fromSparkContext(context).statusTracker();
    return jobIds.stream()
        .flatMap(id -> Stream.ofNullable(tracker.getJobInfo(id)))
        .flatMap(job -> IntStream.of(job.stageIds()).boxed())
        .flatMap(stage -> started().tasksOf(stage).stream())
        .collect(Collectors.toSet());
  }

  DepotDesk depots() {
    return shared.depots();
  }

  boolean isDynamic() {
    return settings.isDynamic();
  }

  RunDesk.Inbox openInbox() {
    return shared.desk().open();
  }

  StartedStages started() {
    return shared.started();
  }

  boolean stillHas(List<Seat> seats) {
    return firstLost(seats).isEmpty();
  }

  /** Throws the loss of a seat's executor. */
  void checkStillHas(List<Seat> seats) {
    Optional<Seat> lost = firstLost(seats);
    if (lost.isPresent()) {
      throw new RankLostException(
          "An executor of the job was lost: executor %s (host %s), while data was loading."
              .formatted(lost.get().executor(), lost.get().host()));
    }
  }

  private Optional<Seat> firstLost(List<Seat> seats) {
    Set<Seat> offered = Set.copyOf(seating(executors()).seats());
    return seats.stream().filter(seat -> !offered.contains(seat)).findFirst();
  }

  /** Returns how many ranks a job that had these seats should have now. */
  int ranksFor(List<Seat> earlier) {
    OptionalInt fewest = options.get(Setting.MIN_RANKS);
    if (fewest.isEmpty()) {
      return earlier.size();
    }
    Seating seating = seating(executors());
    int left = (int) earlier.stream().filter(seating.seats()::contains).count();
    return Math.min(
        earlier.size(), Math.max(fewest.getAsInt(), Math.max(left, seating.defaultRanks())));
  }

  /** Gives up on an executor. Killing a frozen one takes a while, but it is inactive from now. */
  void replace(String executor) {
    if (!settings.isOneProcess()) {
      census().expectChange();
      context.killAndReplaceExecutor(executor);
    }
  }

  List<LiveExecutor> executors() {
    return LiveExecutor.list(context, settings, profileId());
  }

  /** The caller must close what it returns. */
  Muster muster(UnaryOperator<Watch> around) {
    return new Muster(
        this, settings, census(), backend.usesGpus(), around.apply(watch(Setting.START_TIMEOUT)));
  }

  private ExecutorCensus census() {
    return shared
        .censusByProfile()
        .computeIfAbsent(profileId(), unused -> new ExecutorCensus(System::currentTimeMillis));
  }

  /** The caller must close what it returns. */
  ExecutorHold hold() {
    return new ExecutorHold(context, isDynamic());
  }

  SeatQueue.Booking book(Seating seating, int ranks, List<Seat> near, Set<Long> data, Watch watch) {
    if (TaskContext.get() instanceof BarrierTaskContext outer) {
      // The other ranks keep their GPUs, but may give their task slots back.
      int held = backend.usesGpus() ? outer.getTaskInfos().length : 1;
      if (ranks > seating.seats().size() - held) {
        throw new IllegalStateException(
            "A job of %d rank(s) was started inside a rank, whose own job holds %d of the %s. Start it from the driver's code."
                .formatted(ranks, held, seating.count()));
      }
    }
    return shared
        .queue()
        .book(
            new SeatQueue.Request(seating, ranks, near, data, TaskContext.get() != null),
            watch.start("this application's other Lockstep jobs to end"));
  }

  /** In local mode a task can start a job, which may then be waiting for the task's own. */
  Watch queueWatch() {
    return watch(TaskContext.get() == null ? Setting.QUEUE_TIMEOUT : Setting.TIMEOUT);
  }

  /** Says why the seats are too few for that many ranks. */
  String shortage(Seating seating, int ranks) {
    boolean guessed = backend.usesGpus() && !settings.gpusAssigned();
    if (guessed && settings.isLocal() && backend.localGpus(options) == 0) {
      return "Asked for %d rank(s) on the %s backend, but this host has no GPU that it can use. Set %s=cpu, or see what bin/lockstep doctor finds."
          .formatted(ranks, backend.name(), Setting.BACKEND);
    }
    return seating.shortage(ranks)
        + (guessed && !settings.isLocal()
            ? " Spark assigned no GPUs, so each executor is taken to have one. Set %s."
                .formatted(SparkSettings.EXECUTOR_GPUS)
            : "");
  }

  /** Has a stage run on this job's executors. */
  <R> RDD<R> onOwnExecutors(RDD<R> stage) {
    return executorProfile == null || Lineage.hasProfile(stage)
        ? stage
        : stage.withResources(executorProfile);
  }

  /**
   * Sets a loading stage's resources, and returns by executor how many of its tasks fit at once.
   */
  Map<String, Integer> prepareToLoad(RDD<?> stage) {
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

  Plan planForRun(Seating seating, List<Seat> seats, boolean exactGpus, Attempt attempt) {
    int limit = Seating.mostPerExecutor(backend.usesGpus() ? seating.seats() : seats);
    return plan(seating, seats, !exactGpus && settings.taskGpus() >= 1, limit, attempt);
  }

  Plan planForLazy(Seating seating, List<Seat> seats, boolean wholeGpuProfile) {
    return plan(
        seating, seats, wholeGpuProfile || settings.taskGpus() >= 1, Integer.MAX_VALUE, null);
  }

  /** Returns a profile that gives each task a whole GPU, if one is needed and Spark allows it. */
  Optional<ResourceProfile> wholeGpuProfile(RDD<?> input) {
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
  private Plan plan(
      Seating seating,
      List<Seat> seats,
      boolean taskOwnsGpu,
      int maxPerExecutor,
      @Nullable Attempt attempt) {
    Map<String, List<String>> gpus =
        Stream.concat(seats.stream(), seating.seats().stream())
            .filter(Seat::gpu)
            .distinct()
            .collect(
                Collectors.groupingBy(
                    Seat::executor, Collectors.mapping(Seat::address, Collectors.toList())));
    return new Plan(
        options,
        backend.name(),
        settings.gpusAssigned(),
        taskOwnsGpu ? Map.of() : gpus,
        maxPerExecutor,
        attempt);
  }

  Seating seating(List<LiveExecutor> executors) {
    if (!backend.usesGpus()) {
      return Seating.onCpus(executors);
    }
    if (settings.gpusAssigned()) {
      return Seating.onAssignedGpus(executors);
    }
    // With none in sight, one rank still runs, and says what its host lacks.
    int local = settings.isLocal() ? Math.max(1, backend.localGpus(options)) : Integer.MAX_VALUE;
    if (settings.isOneProcess()) {
      return Seating.onUnassignedGpus(executors, local, local, new HashMap<>());
    }
    synchronized (shared.places()) {
      return Seating.onUnassignedGpus(
          executors,
          1,
          options.get(Setting.SHARE_GPUS) ? Integer.MAX_VALUE : local,
          shared.places());
    }
  }

  Watch watch(Setting<Duration> limit) {
    return Watch.of(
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
