package dev.lockstep.internal.cli;

import dev.lockstep.LockstepException;
import dev.lockstep.ReduceOp;
import dev.lockstep.barrier.LockstepJob;
import dev.lockstep.internal.config.Encryption;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.spark.conf.SparkSettings;
import dev.lockstep.internal.spark.shim.Linkage;
import dev.lockstep.internal.spi.Backend;
import dev.lockstep.internal.spi.Backends;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Checks from the settings outwards, and stops where a fault leaves nothing to check. */
@Command(
    name = "doctor",
    sortOptions = false,
    description =
        "Checks the settings, each executor, each pair of ranks and a small allreduce. It exits"
            + " with 1 after a fault.",
    footer = "%nOptions of spark-submit, such as --master and --conf, may follow a --.")
final class DoctorCommand implements Callable<Integer> {
  /** A check has no slow rank to wait for. */
  private static final Options QUICK =
      Options.DEFAULTS.with("timeout", "30s").with("queueTimeout", "1m").with("maxAttempts", "1");

  @Mixin JobFlags flags = new JobFlags();

  private final Findings findings = new Findings(System.out);

  @Override
  public Integer call() {
    SparkSettings settings = new SparkSettings(new SparkConf());
    findings.section("Settings");
    if (findings.check(() -> checkSettings(settings))) {
      Options options = options(settings);
      options.given().stream()
          .filter(
              setting ->
                  !QUICK.given().contains(setting)
                      || !options.get(setting).equals(QUICK.get(setting)))
          .forEach(setting -> findings.ok(setting + "=" + options.text(setting)));
      settings.advice().forEach(findings::note);
      checkCluster(settings, options);
    }
    return findings.end();
  }

  private Options options(SparkSettings settings) {
    return settings.limits().apply(QUICK.with(settings.options()).with(Options.of(flags.options)));
  }

  private String checkSettings(SparkSettings settings) {
    settings.checkTasksGetGpus();
    Options options = options(settings);
    boolean open =
        settings.gpusAssigned()
            && !settings.isLocal()
            && options.get(Setting.BACKEND).equals(Setting.AUTO);
    String name = settings.backend(options).name();
    return "Jobs will use the %s backend.".formatted(name)
        + (open ? " An executor with another vendor's GPUs will use theirs." : "");
  }

  private void checkCluster(SparkSettings settings, Options options) {
    JavaSparkContext started;
    try {
      started = flags.start("lockstep doctor");
    } catch (Exception e) { // Scala throws checked ones too.
      findings.fault("Spark does not start: %s Correct that setting.".formatted(e.getMessage()));
      return;
    }
    try (JavaSparkContext spark = started) {
      findings.ok(
          "Spark %s and Java %s on the driver".formatted(spark.version(), Runtime.version()));
      checkLinkage();
      Backend backend = settings.backend(options);
      Map<String, Optional<String>> answers =
          ExecutorProbe.run(spark.sc(), options, toAskFor(settings), HostReport::take);
      int expected = settings.isDynamic() ? 0 : settings.expectedExecutors().orElse(0);
      if (answers.size() < expected) {
        findings.fault(
            "Only %d of %d executors started. Check the cluster manager's queue and quota, and the lost executors' logs."
                .formatted(answers.size(), expected));
      }
      boolean usable = checkExecutors(answers, backend.usesGpus());
      LockstepJob<Object> job = JobFlags.job(spark, options);
      boolean reachable = checkNetwork(spark, settings, options, answers.size());
      if (usable && reachable && (backend.usesGpus() || flags.ranks != null)) {
        findings.section("Collectives");
        LockstepJob<Object> real = flags.ranks == null ? job : job.ranks(flags.ranks);
        checkRanks(real);
      }
    } catch (LockstepException | IllegalArgumentException e) {
      findings.fault(String.valueOf(e.getMessage()));
    } catch (IllegalStateException e) {
      findings.fault(
          "Spark stopped (%s). Its log has the reason, such as a master that does not answer."
              .formatted(e.getMessage()));
    }
  }

  private boolean checkNetwork(
      JavaSparkContext spark, SparkSettings settings, Options options, int executors) {
    findings.section("Network");
    Options limits = settings.limits().limits();
    if (limits.given().contains(Setting.BACKEND) && settings.backend(options).usesGpus()) {
      findings.note("This application allows only NCCL, so TCP is not tested on its own.");
      return true;
    }
    Options onCpu = Backends.moveTo("cpu", options);
    for (Setting<?> setting : limits.given()) { // A job may not reset these.
      onCpu = onCpu.with(setting.key(), options.text(setting));
    }
    boolean reachable = checkRanks(JobFlags.job(spark, onCpu));
    if (reachable) {
      findings.ok(
          executors > 1
              ? "Every executor reaches every other."
              : "There is one executor, so no connection was tested.");
    }
    if (Encryption.isOn(settings::get)) {
      findings.ok("Lockstep's own sockets use TLS.");
      if (settings.backend(options).usesGpus()) {
        findings.note(Encryption.NCCL_WARNING);
      }
    }
    return reachable;
  }

  private boolean checkRanks(LockstepJob<Object> job) {
    return findings.check(
        () -> {
          PairTimes.show(
              job.run(PairTimes::measure).stream()
                  .map(json -> Json.read(json, PairTimes.Report.class))
                  .toList(),
              findings);
          return allReduce(job);
        });
  }

  /** A managed Spark is a fork, which may lack some of the private members that Lockstep uses. */
  private void checkLinkage() {
    try {
      Path jar = Path.of(Linkage.class.getProtectionDomain().getCodeSource().getLocation().toURI());
      Set<String> missing = new Linkage(jar, Linkage.class.getClassLoader()).missing();
      if (missing.isEmpty()) {
        findings.ok("This Spark has all that Lockstep calls.");
      } else {
        findings.fault(
            "This Spark lacks %s. What uses those will fail. Run on Apache Spark 3.5 or 4.x."
                .formatted(String.join(", ", missing)));
      }
    } catch (IOException | URISyntaxException e) {
      findings.note("Cannot read Lockstep's jar to check it against this Spark: " + e);
    }
  }

  /** Dynamic allocation may have started none, and testing the network takes two. */
  private OptionalInt toAskFor(SparkSettings settings) {
    return settings.isDynamic()
        ? OptionalInt.of(
            Math.min(settings.mostExecutors(), Objects.requireNonNullElse(flags.ranks, 2)))
        : OptionalInt.empty();
  }

  private boolean checkExecutors(Map<String, Optional<String>> answers, boolean needsGpus) {
    Map<String, List<String>> byLibrary = new TreeMap<>();
    boolean usable = true;
    for (Map.Entry<String, Optional<String>> answer : answers.entrySet()) {
      if (answer.getValue().isEmpty()) {
        findings.fault(
            "Executor %s took no task. Stop the jobs that keep it busy, and check again."
                .formatted(answer.getKey()));
        continue;
      }
      HostReport report = Json.read(answer.getValue().get(), HostReport.class);
      findings.section(report.platform());
      report.facts().forEach(findings::ok);
      Backend backend = Backends.named(report.backend());
      String library = backend.name().toUpperCase(Locale.ROOT);
      if (backend.isExperimental()) {
        findings.note(
            "The %s backend is experimental. It lacks %s."
                .formatted(backend.name(), String.join("; ", backend.lacks())));
      }
      if (report.problem().isEmpty()) {
        byLibrary
            .computeIfAbsent(report.library(), unused -> new ArrayList<>())
            .add(answer.getKey());
      } else if (needsGpus) {
        usable = false;
        findings.fault("It cannot use " + library + ": " + report.problem());
      } else {
        findings.note("It could not use " + library + ": " + report.problem());
      }
      if (!needsGpus && report.gpus() > 0) {
        findings.note(
            "It has %d GPU(s) that jobs will not use. Have Spark assign them with spark.executor.resource.gpu.amount."
                .formatted(report.gpus()));
      }
    }
    if (needsGpus && byLibrary.size() > 1) {
      findings.fault(
          "The executors differ: %s. Install one version with the same variables everywhere, or name it in %s."
              .formatted(byLibrary, Setting.LIBRARY_PATH));
      return false;
    }
    return usable;
  }

  private static String allReduce(LockstepJob<Object> job) {
    return job.run(
            (comm, rows) -> {
              long[] sums = new long[1024];
              Arrays.fill(sums, comm.rank() + 1);
              comm.allReduce(sums, ReduceOp.SUM);
              long expected = comm.size() * (comm.size() + 1L) / 2;
              if (Arrays.stream(sums).anyMatch(sum -> sum != expected)) {
                throw new LockstepException(
                    "An allreduce gave a wrong sum. Test the GPUs and the network with"
                        + " nccl-tests.");
              }
              return "An allreduce on %d %s rank(s) gave the right sums."
                  .formatted(comm.size(), comm.device().backend());
            })
        .get(0);
  }
}
