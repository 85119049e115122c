package dev.lockstep.internal.spark.rpc;

import dev.lockstep.internal.resident.ResidentStore;
import dev.lockstep.internal.spark.shim.EndpointRef;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** The driver's list of the executors that hold each resident data set. Thread safe. */
public final class DataHolders {
  /** An executor that takes longer is frozen or gone, and frees the data if it ever wakes. */
  private static final Duration FREE_LIMIT = Duration.ofSeconds(2);

  private static final AtomicLong IDS = new AtomicLong();

  /** By data set, and then by executor. */
  private final Map<Long, Map<String, EndpointRef>> holders = new HashMap<>();

  DataHolders() {}

  /** Counts the data sets that this process has opened. */
  public static long opened() {
    return IDS.get();
  }

  /** Returns the id of a new data set. */
  public synchronized long open() {
    long data = IDS.incrementAndGet();
    holders.put(data, new HashMap<>());
    return data;
  }

  /**
   * Has the executors free what the rounds up to this one loaded, except for some attempts.
   *
   * @param wait whether to wait for that, so that the next load finds the room
   */
  public void keepOnly(long data, int round, List<Long> attempts, boolean wait) {
    List<EndpointRef> executors;
    synchronized (this) {
      executors = List.copyOf(holders.getOrDefault(data, Map.of()).values());
      if (round == ResidentStore.LAST_ROUND) {
        holders.remove(data);
      }
    }
    byte[] message = MessageCodec.encode(new Message.FreeData(data, round, attempts));
    CompletableFuture<?>[] answers =
        executors.stream()
            .map(executor -> executor.ask(message, null, Duration.ofMinutes(2)))
            .toArray(CompletableFuture<?>[]::new);
    if (wait) {
      CompletableFuture.allOf(answers)
          .handle((done, lost) -> true)
          .completeOnTimeout(false, FREE_LIMIT.toNanos(), TimeUnit.NANOSECONDS)
          .join();
    }
  }

  /** Returns false if the data set has been closed. */
  synchronized boolean add(long data, String executor, EndpointRef endpoint) {
    Map<String, EndpointRef> executors = holders.get(data);
    if (executors != null) {
      executors.put(executor, endpoint);
    }
    return executors != null;
  }
}
