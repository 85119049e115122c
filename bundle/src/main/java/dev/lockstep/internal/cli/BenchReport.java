package dev.lockstep.internal.cli;

import static dev.lockstep.ElementType.FLOAT16;
import static dev.lockstep.ElementType.FLOAT32;
import static dev.lockstep.ElementType.FLOAT64;
import static dev.lockstep.ElementType.FLOAT8_E4M3;
import static dev.lockstep.ElementType.FLOAT8_E5M2;
import static dev.lockstep.ReduceOp.AVERAGE;
import static dev.lockstep.ReduceOp.PRODUCT;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Prints results in nccl-tests' columns as they come, and keeps them for the JSON file. */
final class BenchReport {
  private static final String COLUMNS =
      "%12s  %12s  %8s  %6s  %6s  %9s  %7s  %7s  %6s  %9s  %7s  %7s  %6s";

  private final PrintStream out;
  private final ObjectMapper json = new ObjectMapper();
  private final List<Result> results = new ArrayList<>();
  private List<String> ranks = List.of();

  /** One line. {@code root} is -1 where there is none. */
  record Result(
      String collective,
      long size,
      long count,
      String type,
      String redop,
      int root,
      Sweep.Timing outOfPlace,
      Sweep.@Nullable Timing inPlace) {
    Stream<Sweep.Timing> timings() {
      return Stream.of(outOfPlace, inPlace).filter(Objects::nonNull);
    }
  }

  BenchReport(PrintStream out) {
    this.out = out;
  }

  void ranks(List<String> devices) {
    ranks = devices;
    for (int rank = 0; rank < devices.size(); rank++) {
      out.println("# Rank " + rank + ": " + devices.get(rank));
    }
  }

  void start(Collective collective) {
    out.printf("#%n# %-62s%-37s%s%n", collective, "out-of-place", "in-place");
    heading(
        "size", "count", "type", "redop", "root", "time", "algbw", "busbw", "#wrong", "time",
        "algbw", "busbw", "#wrong");
    heading(
        "(B)",
        "(elements)",
        "",
        "",
        "",
        "(us)",
        "(GB/s)",
        "(GB/s)",
        "",
        "(us)",
        "(GB/s)",
        "(GB/s)",
        "");
  }

  void add(Sweep sweep, String rows) throws IOException {
    Collective collective = sweep.collective();
    for (Sweep.Row row : json.readValue(rows, Sweep.Row[].class)) {
      Result result =
          new Result(
              collective.toString(),
              row.size(),
              row.count(),
              name(sweep.type()),
              collective.reduces() ? name(sweep.op()) : "none",
              collective.hasRoot() ? sweep.root() : -1,
              row.outOfPlace(),
              row.inPlace());
      results.add(result);
      List<Object> cells =
          new ArrayList<>(
              List.of(result.size, result.count, result.type, result.redop, result.root));
      cells.addAll(cells(result.outOfPlace));
      cells.addAll(cells(result.inPlace));
      out.println(COLUMNS.formatted(cells.toArray()));
    }
  }

  void skip(ElementType type) {
    out.println("# Skipping " + name(type) + ", which these GPUs cannot reduce");
  }

  void end() {
    out.println("# Out of bounds values : " + wrong() + (wrong() == 0 ? " OK" : " FAILED"));
    out.printf(
        Locale.ROOT,
        "# Avg bus bandwidth    : %.4g%n",
        results.stream()
            .flatMap(Result::timings)
            .mapToDouble(Sweep.Timing::busbwGBps)
            .average()
            .orElse(0));
  }

  long wrong() {
    return results.stream()
        .flatMap(Result::timings)
        .mapToLong(timing -> Objects.requireNonNullElse(timing.wrong(), 0L))
        .sum();
  }

  void write(Path file) throws IOException {
    json.writerWithDefaultPrettyPrinter()
        .writeValue(file.toFile(), new TreeMap<>(Map.of("ranks", ranks, "results", results)));
  }

  static String name(ElementType type) {
    return switch (type) {
      case FLOAT16 -> "half";
      case FLOAT32 -> "float";
      case FLOAT64 -> "double";
      case FLOAT8_E4M3 -> "f8e4m3";
      case FLOAT8_E5M2 -> "f8e5m2";
      default -> type.name().toLowerCase(Locale.ROOT);
    };
  }

  static String name(ReduceOp op) {
    return switch (op) {
      case PRODUCT -> "prod";
      case AVERAGE -> "avg";
      default -> op.name().toLowerCase(Locale.ROOT);
    };
  }

  private void heading(Object... cells) {
    out.println("#" + COLUMNS.formatted(cells).substring(1).stripTrailing());
  }

  private static List<String> cells(Sweep.@Nullable Timing timing) {
    if (timing == null) {
      return Collections.nCopies(4, "N/A");
    }
    return List.of(
        fixed(timing.timeUs()),
        fixed(timing.algbwGBps()),
        fixed(timing.busbwGBps()),
        Objects.toString(timing.wrong(), "N/A"));
  }

  private static String fixed(double value) {
    return String.format(Locale.ROOT, "%.2f", value);
  }
}
