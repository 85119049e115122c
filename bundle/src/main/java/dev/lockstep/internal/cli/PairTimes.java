package dev.lockstep.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.internal.spark.shim.TaskShim;
import dev.lockstep.internal.spi.Backend;
import dev.lockstep.internal.spi.Backends;
import dev.lockstep.internal.util.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.spark.SparkEnv;

/** Times each pair of ranks, so that a slow link stands out. */
public final class PairTimes {
  private static final int SHORT_CALLS = 21;
  private static final int LONG_CALLS = 3;
  private static final int LONG_BYTES = 8 << 20;
  private static final int MOST_SHOWN = 28;
  private static final int SLOW_FACTOR = 4;

  /** The figures of two ranks. {@code transport} is empty if the backend does not tell it. */
  record Pair(int rank, int peer, double micros, double bytesPerSecond, String transport) {}

  /** What one rank measured with each higher rank. */
  record Report(String host, List<Pair> pairs) {}

  private PairTimes() {}

  /** In each round every rank has another partner. It is public only because a lambda calls it. */
  public static String measure(Communicator comm, Iterator<?> rows) {
    List<Pair> pairs = new ArrayList<>();
    Backend backend = Backends.named(comm.device().backend());
    try (DeviceBuffer data = comm.device().allocate(ElementType.INT8, LONG_BYTES)) {
      for (int round = 1; round < 2 * Integer.highestOneBit(comm.size() - 1); round++) {
        int peer = comm.rank() ^ round;
        if (peer < comm.size()) {
          double shortNanos = oneWay(comm, peer, data.view(0, Long.BYTES), SHORT_CALLS);
          double longNanos = oneWay(comm, peer, data, LONG_CALLS);
          if (peer > comm.rank()) {
            pairs.add(
                new Pair(
                    comm.rank(),
                    peer,
                    shortNanos / 1e3,
                    LONG_BYTES * 1e9 / longNanos,
                    backend.transports(comm.rank()).getOrDefault(peer, "")));
          }
        }
      }
    }
    return Json.write(new Report(TaskShim.host(SparkEnv.get()), pairs));
  }

  /** Returns half of the quickest round trip. The first also connects the two. */
  private static double oneWay(Communicator comm, int peer, DeviceView data, int calls) {
    long quickest = Long.MAX_VALUE;
    for (int call = 0; call < calls; call++) {
      long start = System.nanoTime();
      for (boolean sends : List.of(comm.rank() < peer, comm.rank() > peer)) {
        (sends ? comm.send(data, peer) : comm.receive(data, peer)).await();
      }
      quickest = Math.min(quickest, System.nanoTime() - start);
    }
    return quickest / 2.0;
  }

  /** Prints the slowest pairs first, and notes those that are far behind others of their kind. */
  static void show(List<Report> byRank, Findings findings) {
    List<Pair> pairs =
        byRank.stream()
            .flatMap(report -> report.pairs.stream())
            .sorted(Comparator.comparingDouble(Pair::bytesPerSecond))
            .toList();
    Function<Pair, List<Object>> kindOf =
        pair ->
            List.of(pair.transport, byRank.get(pair.rank).host.equals(byRank.get(pair.peer).host));
    Map<List<Object>, List<Pair>> kinds = pairs.stream().collect(Collectors.groupingBy(kindOf));
    for (int i = 0; i < pairs.size(); i++) {
      Pair pair = pairs.get(i);
      List<Pair> alike = requireNonNull(kinds.get(kindOf.apply(pair)));
      double usual = alike.get(alike.size() / 2).bytesPerSecond;
      String line =
          String.format(
              Locale.ROOT,
              "Ranks %d (%s) and %d (%s): %.0f us, %s/s%s",
              pair.rank,
              byRank.get(pair.rank).host,
              pair.peer,
              byRank.get(pair.peer).host,
              pair.micros,
              Units.size((long) pair.bytesPerSecond),
              pair.transport.isEmpty() ? "" : ", over " + pair.transport);
      if (pair.bytesPerSecond * SLOW_FACTOR < usual) {
        findings.note(
            "%s. Such pairs usually have %s/s. Check that link."
                .formatted(line, Units.size((long) usual)));
      } else if (i < MOST_SHOWN) {
        findings.ok(line);
      }
    }
    if (pairs.size() > MOST_SHOWN) {
      findings.ok(
          "All %d pairs were timed. The quickest has %s/s."
              .formatted(
                  pairs.size(), Units.size((long) pairs.get(pairs.size() - 1).bytesPerSecond)));
    }
    long overTcp = pairs.stream().filter(pair -> pair.transport.equals("NET/Socket")).count();
    if (overTcp > 0) {
      findings.note(
          "NCCL uses TCP for %d of %d pair(s). If they have NVLink, InfiniBand or EFA, NCCL does not see that: run with spark.executorEnv.NCCL_DEBUG=INFO, and read an executor's log."
              .formatted(overTcp, pairs.size()));
    }
  }
}
