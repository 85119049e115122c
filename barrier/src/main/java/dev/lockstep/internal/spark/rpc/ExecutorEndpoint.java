package dev.lockstep.internal.spark.rpc;

import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.resident.ResidentStore;
import dev.lockstep.internal.spark.shim.AskEndpoint;
import dev.lockstep.internal.spark.task.ExecutorState;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.IsolatedRpcEndpoint;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.jspecify.annotations.Nullable;
import scala.Tuple3;

/**
 * The driver's line to an executor's resident data. Freeing through a task would need a free slot,
 * and the luck to land there. It has a thread of its own, since it waits for the device's lock.
 */
public final class ExecutorEndpoint extends AskEndpoint implements IsolatedRpcEndpoint {
  private static @Nullable ExecutorEndpoint current;

  private final RpcEndpointRef self;

  /** The open data sets that the driver knows this executor to hold. */
  private final Set<Long> announced = ConcurrentHashMap.newKeySet();

  private ExecutorEndpoint(RpcEnv env) {
    super(env);
    this.self = env.setupEndpoint("lockstep-depot", this);
  }

  /** On an executor, makes sure that the driver can free what is loaded here from now on. */
  public static void announce(long data, Wait wait) {
    ExecutorEndpoint line = current();
    if (!line.announced.contains(data)) {
      Object message = new Tuple3<>(data, SparkEnv.get().executorId(), line.self);
      if (!Boolean.TRUE.equals(askDriver(DepotDesk.NAME, message, wait))) {
        throw new IllegalArgumentException("The resident data has been closed.");
      }
      line.announced.add(data);
    }
  }

  /** Returns the message that asks for {@link ResidentStore#sweep}. */
  static long[] sweep(long data, int round, LongStream attempts) {
    return LongStream.concat(LongStream.of(data, round), attempts).toArray();
  }

  @Override
  protected Object answer(Object message) {
    long[] words = (long[]) message;
    if (words[1] == ResidentStore.LAST_ROUND) {
      announced.remove(words[0]);
    }
    ExecutorState.runtime()
        .store()
        .sweep(
            words[0],
            (int) words[1],
            Arrays.stream(words).skip(2).boxed().collect(Collectors.toSet()));
    return true;
  }

  @Override
  public int threadCount() {
    return 1;
  }

  private static synchronized ExecutorEndpoint current() {
    RpcEnv env = SparkEnv.get().rpcEnv();
    if (current == null || !current.rpcEnv().equals(env)) {
      current = new ExecutorEndpoint(env);
    }
    return current;
  }
}
