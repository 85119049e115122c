package dev.lockstep.internal.spark;

import dev.lockstep.internal.rank.Depot;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import scala.Tuple3;

/** Knows on the driver which executors hold what resident data, and frees it. Thread safe. */
final class DepotDesk extends Desk {
  static final String NAME = "lockstep-depots";

  /** An executor that takes longer is frozen or gone, and frees the data if it ever wakes. */
  private static final Duration CLOSE_LIMIT = Duration.ofSeconds(2);

  private static final AtomicLong IDS = new AtomicLong();

  /** By data set, and then by executor. */
  private final Map<Long, Map<Object, RpcEndpointRef>> holders = new HashMap<>();

  DepotDesk(RpcEnv env) {
    super(env);
  }

  static long opened() {
    return IDS.get();
  }

  synchronized long open() {
    long data = IDS.incrementAndGet();
    holders.put(data, new HashMap<>());
    return data;
  }

  /** Has the executors free the copies of a round or before that do not count. */
  synchronized void keepOnly(long data, int round, LongStream attempts) {
    var unused = ask(holders.getOrDefault(data, Map.of()), DepotLine.sweep(data, round, attempts));
  }

  /** Waits for the executors, so that the next load finds the room. */
  void close(long data) {
    Map<Object, RpcEndpointRef> lines;
    synchronized (this) {
      lines = Objects.requireNonNullElse(holders.remove(data), Map.of());
    }
    var answers = ask(lines, DepotLine.sweep(data, Depot.LAST_ROUND, LongStream.empty()));
    long deadline = System.nanoTime() + CLOSE_LIMIT.toNanos();
    while (answers.stream().anyMatch(answer -> !answer.isCompleted())
        && System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
    }
  }

  @Override
  synchronized Object answer(Object message) {
    Tuple3<?, ?, ?> holder = (Tuple3<?, ?, ?>) message;
    Map<Object, RpcEndpointRef> lines = holders.get((Long) holder._1());
    if (lines != null) {
      lines.put(holder._2(), (RpcEndpointRef) holder._3());
    }
    return lines != null;
  }

  private static List<scala.concurrent.Future<Object>> ask(
      Map<Object, RpcEndpointRef> lines, long[] message) {
    return lines.values().stream().map(line -> line.ask(message, ScalaBridge.anyTag())).toList();
  }
}
