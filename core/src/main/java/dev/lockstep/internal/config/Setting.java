package dev.lockstep.internal.config;

import dev.lockstep.ElementType;
import dev.lockstep.internal.util.Units;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.ServiceLoader;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * One option. {@link #all} drives parsing, the list of valid keys and the tables in the manual.
 *
 * @param key the name that {@code option()} takes
 * @param defaultText the value when none is given
 * @param parser throws {@link IllegalArgumentException} whose message says what it expects
 * @param meaning for the manual, in Markdown
 */
public record Setting<T>(
    String key, String defaultText, Function<String, T> parser, String meaning) {
  public static final String CONF_PREFIX = "spark.lockstep.";
  public static final String AUTO = "auto";
  private static final long MIN_HOST_MEMORY = 64 << 10;
  private static final long MAX_OBJECT_BYTES = 2047L << 20;
  private static final List<BackendOptions> BACKENDS =
      ServiceLoader.load(BackendOptions.class, BackendOptions.class.getClassLoader()).stream()
          .map(ServiceLoader.Provider::get)
          .toList();

  public static final Setting<String> BACKEND =
      new Setting<>(
          "backend",
          AUTO,
          Setting::backend,
          "`nccl`, `rccl`, `cpu` or `auto`: see [below](#which-backend-auto-takes).");
  public static final Setting<Duration> TIMEOUT =
      new Setting<>(
          "timeout",
          "5m",
          Units::parseDuration,
          "The longest that a rank waits for its peers or its device. It must cover the time by"
              + " which one rank can lag behind the others.");
  public static final Setting<Duration> START_TIMEOUT =
      new Setting<>(
          "startTimeout",
          "2m",
          Units::parseDuration,
          "The longest that the driver waits for executors to start.");
  public static final Setting<Duration> QUEUE_TIMEOUT =
      new Setting<>(
          "queueTimeout",
          "1h",
          Units::parseDuration,
          "The longest that a job waits for GPUs or task slots that other jobs hold.");
  public static final Setting<Integer> MAX_ATTEMPTS =
      new Setting<>(
          "maxAttempts",
          "3",
          text -> whole(text, 1, Integer.MAX_VALUE),
          "How often `run` tries a job that loses an executor or a connection.");
  public static final Setting<OptionalInt> MIN_RANKS =
      new Setting<>(
          "minRanks",
          "",
          text ->
              text.isEmpty()
                  ? OptionalInt.empty()
                  : OptionalInt.of(whole(text, 1, Integer.MAX_VALUE)),
          "Lets a new attempt go on with the executors that are left, down to this many ranks."
              + " Without it, the attempt waits for as many as before.");
  public static final Setting<Boolean> STRICT =
      new Setting<>(
          "strict",
          "false",
          Setting::flag,
          "Compares each call with the other ranks' before it starts, so that no task sees a value"
              + " from calls that disagree. Each call then waits for its peers.");
  public static final Setting<Boolean> CHECK_NAN =
      new Setting<>(
          "checkNan",
          "false",
          Setting::flag,
          "Fails the job at the first NaN in a call's result, or in the input of a sum, product or"
              + " average. Each call then blocks, and copies its data to the host.");
  public static final Setting<Boolean> SHARE_GPUS =
      new Setting<>(
          "shareGpus",
          "false",
          Setting::flag,
          "Lets several executors use one GPU, for development. The ranks take turns on it, so each"
              + " collective costs milliseconds.");
  public static final Setting<String> LIBRARY_PATH =
      new Setting<>(
          "libraryPath",
          "",
          text -> text,
          "Folders to search first for NCCL and CUDA, separated by `:`.");
  public static final Setting<OptionalLong> MAX_DEVICE_MEMORY =
      new Setting<>(
          "maxDeviceMemory",
          AUTO,
          Setting::sizeOrAuto,
          "The cap on one rank's buffers. `auto` is 90% of the GPU, or on the CPU backend half of"
              + " the container's or host's memory. NCCL's own buffers come on top.");
  public static final Setting<Long> MAX_HOST_MEMORY =
      new Setting<>(
          "maxHostMemory",
          "16m",
          Setting::hostMemory,
          "The pinned memory through which one rank copies arrays; at least `64k`. A copy of any"
              + " length fits.");
  public static final Setting<OptionalLong> MAX_SPILL_MEMORY =
      new Setting<>(
          "maxSpillMemory",
          AUTO,
          Setting::sizeOrAuto,
          "The cap on an executor's resident data that its devices cannot hold. It lies off the"
              + " heap. `auto` is a quarter of the container's or host's memory less the heap.");
  public static final Setting<Long> MAX_OBJECT_SIZE =
      new Setting<>(
          "maxObjectSize",
          "256m",
          Setting::objectSize,
          "The most that one rank's object may take when serialised; up to `2047m`.");
  public static final Setting<Duration> IDLE_TIMEOUT =
      new Setting<>(
          "idleTimeout",
          "10s",
          Units::parseDuration,
          "After this long without an allocation, a pool gives its unused memory back.");
  public static final Setting<Boolean> LAZY_SETUP_CHANNELS =
      new Setting<>(
          "lazySetupChannels",
          "true",
          Setting::flag,
          "With `true`, the backend connects each algorithm and each pair of ranks at first use."
              + " With `false`, a new communicator exercises every kind of operation first, so that"
              + " no later call pays for that.");

  public static final Setting<String> TRACE =
      new Setting<>(
          "trace",
          "",
          text -> text,
          "A file on the driver for a [trace](monitoring.md#tracing). It also turns on NVTX"
              + " ranges.");

  public static final Setting<PortRange> PORTS =
      new Setting<>(
          "ports",
          "",
          PortRange::parse,
          "The [TCP ports](setup.md#firewalls) on which ranks listen, such as `40000-40099`."
              + " Without it, they take any. A job cannot change it.");
  public static final Setting<Boolean> REQUIRE_ENCRYPTION =
      new Setting<>(
          "requireEncryption",
          "false",
          Setting::flag,
          "Refuses a job whose ranks would talk between hosts [in the"
              + " clear](failures.md#network-safety), as NCCL does. A job cannot change it.");
  public static final Setting<Boolean> ACCELERATE =
      new Setting<>(
          "accelerate",
          "true",
          Setting::flag,
          "With `false`, [unchanged PySpark code](python.md#turning-it-off) runs on MLlib again,"
              + " after `lockstep.install()` and on a Connect server. Set it for the application or"
              + " the session. Lockstep's own classes ignore it.");

  public static final Setting<ElementType> COMPUTE_TYPE =
      new Setting<>(
          "computeType",
          "float64",
          Setting::real,
          "With `float32`, the estimators [trade digits for"
              + " speed](estimators.md#computing-in-float32) on GPUs whose float64 is slow.");

  /** The settings that all backends share. */
  public static final List<Setting<?>> COMMON =
      List.of(
          BACKEND,
          TIMEOUT,
          START_TIMEOUT,
          QUEUE_TIMEOUT,
          MAX_ATTEMPTS,
          MIN_RANKS,
          STRICT,
          CHECK_NAN,
          SHARE_GPUS,
          LIBRARY_PATH,
          MAX_DEVICE_MEMORY,
          MAX_HOST_MEMORY,
          MAX_SPILL_MEMORY,
          MAX_OBJECT_SIZE,
          IDLE_TIMEOUT,
          LAZY_SETUP_CHANNELS,
          TRACE,
          PORTS,
          REQUIRE_ENCRYPTION,
          ACCELERATE,
          COMPUTE_TYPE);

  public static List<Setting<?>> all() {
    return Stream.concat(
            COMMON.stream(), BACKENDS.stream().flatMap(backends -> backends.settings().stream()))
        .toList();
  }

  /** Returns whether it is fixed when a communicator is made, and may differ in a split. */
  public boolean isPerCommunicator() {
    return key.equals(LAZY_SETUP_CHANNELS.key) || !COMMON.contains(this);
  }

  /** Returns the name in the Spark conf, which is the one that messages use. */
  @Override
  public String toString() {
    return CONF_PREFIX + key;
  }

  public static boolean flag(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw new IllegalArgumentException("true or false");
    };
  }

  public static int whole(String text, int min, int max) {
    if (text.matches("\\d{1,10}") && Long.parseLong(text) >= min && Long.parseLong(text) <= max) {
      return Integer.parseInt(text);
    }
    throw new IllegalArgumentException(
        "a whole number from " + min + (max == Integer.MAX_VALUE ? " up" : " to " + max));
  }

  private static String backend(String text) {
    String name = text.toLowerCase(Locale.ROOT);
    List<String> names =
        BACKENDS.stream().flatMap(backends -> backends.backendNames().stream()).toList();
    if (!name.equals(AUTO) && !names.contains(name)) {
      throw new IllegalArgumentException("one of auto, " + String.join(", ", names));
    }
    return name;
  }

  private static ElementType real(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "float32" -> ElementType.FLOAT32;
      case "float64" -> ElementType.FLOAT64;
      default -> throw new IllegalArgumentException("float32 or float64");
    };
  }

  private static OptionalLong sizeOrAuto(String text) {
    return text.equalsIgnoreCase(AUTO)
        ? OptionalLong.empty()
        : OptionalLong.of(Units.parseSize(text));
  }

  private static long hostMemory(String text) {
    long bytes = Units.parseSize(text);
    if (bytes < MIN_HOST_MEMORY) {
      throw new IllegalArgumentException("at least 64k");
    }
    return bytes;
  }

  private static long objectSize(String text) {
    long bytes = Units.parseSize(text);
    if (bytes > MAX_OBJECT_BYTES) {
      throw new IllegalArgumentException("at most 2047m");
    }
    return bytes;
  }
}
