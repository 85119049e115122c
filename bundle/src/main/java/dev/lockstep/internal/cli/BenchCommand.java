package dev.lockstep.internal.cli;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.barrier.LockstepJob;
import dev.lockstep.internal.util.Units;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Reads nccl-tests' flags, and runs one job for each collective. */
@Command(
    name = "bench",
    sortOptions = false,
    showDefaultValues = true,
    description = "Times collectives on the cluster, with the flags and columns of nccl-tests.",
    footer = "%nOptions of spark-submit, such as --master and --conf, may follow a --.")
final class BenchCommand implements Callable<Integer> {
  private static final String ALL = "all";

  @Parameters(
      paramLabel = "<collective>",
      description =
          "Any of all_reduce, broadcast, reduce, all_gather, reduce_scatter, alltoall, gather,"
              + " scatter and sendrecv, or all.")
  List<String> names = new ArrayList<>(List.of("all_reduce"));

  @Option(
      names = {"-b", "--minbytes"},
      description = "The first size.")
  String first = "8";

  @Option(
      names = {"-e", "--maxbytes"},
      description = "The last size.")
  String last = "32M";

  @Option(
      names = {"-f", "--stepfactor"},
      description = "What each size is multiplied by.")
  int factor = 2;

  @Option(
      names = {"-i", "--stepbytes"},
      description = "What is added to each size, instead.")
  @Nullable String step;

  @Option(
      names = {"-n", "--iters"},
      description = "Timed calls for each size.")
  int calls = 20;

  @Option(
      names = {"-w", "--warmup_iters"},
      description = "Calls before those.")
  int warmUp = 5;

  @Option(
      names = {"-d", "--datatype"},
      description = "A type such as float, half or int8, or all.")
  String type = "float";

  @Option(
      names = {"-o", "--op"},
      description = "sum, prod, min, max, avg or all.")
  String op = "sum";

  @Option(
      names = {"-r", "--root"},
      description = "The root, where there is one.")
  int root;

  @Option(
      names = {"-c", "--check"},
      description = "Calls whose results are checked; 0 for none.")
  int checks = 1;

  @Option(
      names = {"-J", "--json"},
      description = "Also writes the results to this file.")
  @Nullable Path json;

  @Mixin JobFlags flags = new JobFlags();

  @Override
  @SuppressWarnings("serial") // A lambda calls a private method.
  public Integer call() throws IOException {
    require(calls >= 1, "-n", calls, "at least 1");
    require(warmUp >= 0, "-w", warmUp, "0 or more");
    require(checks >= 0, "-c", checks, "0 or more");
    require(
        json == null
            || (Files.isDirectory(json.toAbsolutePath().resolveSibling("."))
                && !Files.isDirectory(json)),
        "--json",
        json,
        "a file in a folder that exists");
    List<Long> sizes = sizes();
    List<Collective> collectives =
        names.stream()
            .flatMap(
                name ->
                    choose("A collective", name, Collective.values(), Collective::toString)
                        .stream())
            .toList();
    List<ElementType> types = choose("-d", type, ElementType.values(), BenchReport::name);
    List<ReduceOp> ops = choose("-o", op, ReduceOp.values(), BenchReport::name);
    BenchReport report = new BenchReport(System.out);
    try (JavaSparkContext spark = flags.start("lockstep bench")) {
      LockstepJob<Object> job = flags.job(spark);
      report.ranks(
          job.run(
              (comm, rows) ->
                  comm.device().backend()
                      + " on "
                      + comm.device().name()
                      + ", executor "
                      + SparkEnv.get().executorId()));
      for (Collective collective : collectives) {
        report.start(collective);
        for (ElementType each : types) {
          if (collective.reduces()
              && types.size() > 1
              && !job.run((comm, rows) -> canReduce(comm, each)).get(0)) {
            report.skip(each);
            continue;
          }
          for (ReduceOp how : collective.reduces() ? ops : List.of(ReduceOp.SUM)) {
            Sweep sweep = new Sweep(collective, each, how, root, sizes, warmUp, calls, checks);
            report.add(sweep, job.run((comm, rows) -> sweep.run(comm)).get(0));
          }
        }
      }
    }
    report.end();
    if (json != null) {
      report.write(json);
    }
    return report.wrong() == 0 ? 0 : 1;
  }

  private static boolean canReduce(Communicator comm, ElementType type) {
    try (DeviceBuffer empty = comm.device().allocate(type, 0)) {
      comm.allReduce(empty, ReduceOp.SUM);
      return true;
    } catch (IllegalArgumentException refusedOnEveryRank) {
      return false;
    }
  }

  private List<Long> sizes() {
    long from = size("-b", first);
    long to = size("-e", last);
    require(from <= to, "-b", first, "no more than -e, which is " + last);
    require(factor >= 2 || step != null || from == to, "-f", factor, "at least 2, or -i");
    long by = step == null ? 0 : size("-i", step);
    List<Long> sizes = new ArrayList<>(List.of(from));
    for (long size = from; by > 0 ? size <= to - by : size <= to / Math.max(factor, 2); ) {
      size = by > 0 ? size + by : size * factor;
      sizes.add(size);
    }
    return sizes;
  }

  private static long size(String flag, String text) {
    try {
      return Units.parseSize(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(refusal(flag, text, e.getMessage()), e);
    }
  }

  /** Takes nccl-tests' names and our own. */
  private static <T> List<T> choose(
      String flag, String text, T[] values, Function<T, String> name) {
    List<T> chosen =
        Arrays.stream(values)
            .filter(
                value ->
                    Stream.of(ALL, name.apply(value), value.toString())
                        .anyMatch(
                            known ->
                                known.replace("_", "").equalsIgnoreCase(text.replace("_", ""))))
            .toList();
    require(
        !chosen.isEmpty(),
        flag,
        text,
        Arrays.stream(values).map(name).collect(Collectors.joining(", ")) + " or all");
    return chosen;
  }

  private static void require(boolean valid, String flag, @Nullable Object value, String expected) {
    if (!valid) {
      throw new IllegalArgumentException(refusal(flag, value, expected));
    }
  }

  private static String refusal(String flag, @Nullable Object value, @Nullable String expected) {
    return "%s cannot be '%s'. Use %s.".formatted(flag, value, expected);
  }
}
