package dev.lockstep.internal.spark.conf;

import static java.util.Objects.requireNonNull;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.config.Encryption;
import dev.lockstep.internal.config.Limits;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.spark.shim.ContextShim;
import dev.lockstep.internal.spi.Backend;
import dev.lockstep.internal.spi.Backends;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.package$;
import org.apache.spark.resource.ResourceProfile;
import scala.Tuple2;

/** What Lockstep needs to know from an application's conf, on the driver or an executor. */
public record SparkSettings(SparkConf conf) {
  public static final String GPU = "gpu";
  public static final String TASK_GPUS = "spark.task.resource.gpu.amount";
  public static final String EXECUTOR_GPUS = "spark.executor.resource.gpu.amount";

  private static final String DYNAMIC = "spark.dynamicAllocation.";
  private static final String PLUGIN = "dev.lockstep.plugin.LockstepPlugin";
  private static final Pattern LOCAL_CLUSTER = Pattern.compile("local-cluster\\[\\s*(\\d+)\\s*,.*");

  /** Returns the settings as they are for the executors and tasks of a resource profile. */
  public SparkSettings under(ResourceProfile profile) {
    SparkConf changed = conf.clone().remove(TASK_GPUS);
    if (!profile.executorResources().isEmpty()) { // Else its executors are like the default ones.
      changed.remove(EXECUTOR_GPUS);
    }
    Optional.ofNullable(profile.executorResourcesJMap().get(GPU))
        .ifPresent(gpus -> changed.set(EXECUTOR_GPUS, Long.toString(gpus.amount())));
    Optional.ofNullable(profile.taskResourcesJMap().get(GPU))
        .ifPresent(gpus -> changed.set(TASK_GPUS, Double.toString(gpus.amount())));
    return new SparkSettings(changed);
  }

  public int maxFailures() {
    return conf.getInt("spark.task.maxFailures", 4);
  }

  /** Returns "" for a key that is not set, or that would promise what this Spark ignores. */
  public String get(String key) {
    boolean ignored =
        key.equals(Encryption.RPC_SSL) && package$.MODULE$.SPARK_VERSION().startsWith("3.");
    return ignored ? "" : conf.get(key, "");
  }

  /** Returns the application's options, within its limits. */
  public Options options() {
    return limits().apply(unlimitedOptions());
  }

  public Limits limits() {
    return Limits.of(
        startingWith(Limits.CONF_PREFIX, Arrays.asList(conf.getAll()).iterator()),
        unlimitedOptions());
  }

  private Options unlimitedOptions() {
    return options(Arrays.asList(conf.getAll()).iterator());
  }

  /** Reads Lockstep's options among any settings. Limits count only in the application's conf. */
  public static Options options(Iterator<Tuple2<String, String>> settings) {
    Map<String, String> ours = startingWith(Setting.CONF_PREFIX, settings);
    ours.keySet().removeIf(key -> key.toLowerCase(Locale.ROOT).startsWith(Limits.CONF_PREFIX));
    return Options.of(ours);
  }

  private static Map<String, String> startingWith(
      String prefix, Iterator<Tuple2<String, String>> settings) {
    Map<String, String> found = new TreeMap<>();
    settings.forEachRemaining(
        setting -> {
          if (setting._1().toLowerCase(Locale.ROOT).startsWith(prefix)) {
            found.put(setting._1(), setting._2());
          }
        });
    return found;
  }

  /** On an executor, returns the size of the container that Spark asked YARN for, if it did. */
  public OptionalLong yarnContainerBytes() {
    if (!master().equals("yarn")) {
      return OptionalLong.empty();
    }
    // A resource profile may have given this executor a larger heap than the conf has.
    long heap =
        Math.max(
            conf.getSizeAsMb("spark.executor.memory", "1g"),
            Runtime.getRuntime().maxMemory() >> 20);
    long usual =
        Math.max(
            conf.getSizeAsMb("spark.executor.minMemoryOverhead", "384m"),
            (long) (heap * conf.getDouble("spark.executor.memoryOverheadFactor", 0.1)));
    long overhead = conf.getSizeAsMb("spark.executor.memoryOverhead", Long.toString(usual));
    long python =
        conf.getBoolean("spark.yarn.isPython", false)
            ? conf.getSizeAsMb("spark.executor.pyspark.memory", "0")
            : 0;
    long offHeap =
        conf.getBoolean("spark.memory.offHeap.enabled", false)
            ? conf.getSizeAsBytes("spark.memory.offHeap.size", "0")
            : 0;
    return OptionalLong.of(((heap + overhead + python) << 20) + offHeap);
  }

  public boolean hasPlugin() {
    return get("spark.plugins").contains(PLUGIN)
        || get("spark.plugins.defaultList").contains(PLUGIN);
  }

  public void checkTraceHasPlugin(Options options) {
    if (!options.get(Setting.TRACE).isEmpty() && !hasPlugin()) {
      throw new IllegalArgumentException(
          "%s needs the plugin. Add %s to spark.plugins.".formatted(Setting.TRACE, PLUGIN));
    }
  }

  /** On the driver, refuses a trace that could not be written. */
  public void checkTrace(Options options) {
    checkTraceHasPlugin(options);
    String file = options.get(Setting.TRACE);
    if (file.isEmpty()) {
      return;
    }
    Path path = Path.of(file).toAbsolutePath();
    if ((Files.exists(path) && !Files.isRegularFile(path))
        || !Files.isWritable(Files.exists(path) ? path : requireNonNull(path.getParent()))) {
      throw new IllegalArgumentException(
          "%s is '%s', which the driver cannot write. Name a file in one of its folders."
              .formatted(Setting.TRACE, file));
    }
  }

  /** Returns whether the executors run on the driver's host. */
  public boolean isLocal() {
    return master().startsWith("local");
  }

  /** Returns whether the driver is the only executor. */
  public boolean isOneProcess() {
    return isLocal() && !LOCAL_CLUSTER.matcher(master()).matches();
  }

  public boolean gpusAssigned() {
    return !isOneProcess() && conf.getDouble(EXECUTOR_GPUS, 0) > 0;
  }

  /** On an executor, returns how many cores it has. */
  public int executorCores() {
    int host = Runtime.getRuntime().availableProcessors();
    return Math.min(
        host,
        isOneProcess()
            ? ContextShim.localCores(master(), conf)
            : conf.getInt("spark.executor.cores", host));
  }

  public double taskGpus() {
    return conf.getDouble(TASK_GPUS, 0);
  }

  public Backend backend(Options options) {
    return Backends.select(options, gpusAssigned(), isLocal());
  }

  public boolean isDynamic() {
    return !isOneProcess() && conf.getBoolean(DYNAMIC + "enabled", false);
  }

  /** Returns how many executors to ask for under dynamic allocation. */
  public int executorsFor(OptionalInt ranks, boolean onGpus) {
    int perExecutor = onGpus ? Math.max(1, (int) conf.getDouble(EXECUTOR_GPUS, 0)) : 1;
    int atStart =
        Stream.of(
                DYNAMIC + "minExecutors", DYNAMIC + "initialExecutors", "spark.executor.instances")
            .mapToInt(key -> conf.getInt(key, 0))
            .reduce(1, Math::max);
    return Math.min(
        ranks.isPresent() ? (ranks.getAsInt() - 1) / perExecutor + 1 : atStart, mostExecutors());
  }

  public int mostExecutors() {
    return conf.getInt(DYNAMIC + "maxExecutors", Integer.MAX_VALUE);
  }

  /** Returns what works, but has a price that may not be meant. */
  public List<String> advice() {
    List<String> advice = new ArrayList<>();
    if (!hasPlugin()) {
      advice.add(
          "The plugin is off, so there is no tab in the UI, and no metrics or traces. Add "
              + PLUGIN
              + " to spark.plugins.");
    }
    if (isDynamic()) {
      advice.add(
          "Dynamic allocation is on, so mapPartitions() does not work, and without ranks(n) a job"
              + " takes the executors that are there.");
    }
    if (gpusAssigned() && taskGpus() == 0) {
      advice.add(
          "Tasks get no GPU from Spark, so Lockstep.communicator() in a stage of your own fails."
              + " Set "
              + TASK_GPUS
              + ".");
    }
    return advice;
  }

  /** Refuses the settings under which Spark would never start a task. */
  public void checkTasksGetGpus() {
    if (isOneProcess() && taskGpus() > 0) {
      throw new LockstepException(
          "Spark never schedules a task with a GPU in local mode. Remove %s: Lockstep finds local GPUs itself."
              .formatted(TASK_GPUS));
    }
  }

  /** Returns how many executors the application asked for. A standalone one may take all. */
  public OptionalInt expectedExecutors() {
    Matcher localCluster = LOCAL_CLUSTER.matcher(master());
    if (isOneProcess()) {
      return OptionalInt.of(1);
    }
    if (master().startsWith("spark://") || localCluster.matches()) {
      if (conf.contains("spark.executor.cores") && conf.contains("spark.cores.max")) {
        return OptionalInt.of(
            conf.getInt("spark.cores.max", 0) / conf.getInt("spark.executor.cores", 1));
      }
      return localCluster.matches()
              && !conf.contains("spark.executor.cores")
              && !conf.contains("spark.cores.max")
          ? OptionalInt.of(Integer.parseInt(localCluster.group(1)))
          : OptionalInt.empty();
    }
    return conf.contains("spark.executor.instances")
        ? OptionalInt.of(conf.getInt("spark.executor.instances", 0))
        : OptionalInt.empty();
  }

  private String master() {
    return get("spark.master");
  }
}
