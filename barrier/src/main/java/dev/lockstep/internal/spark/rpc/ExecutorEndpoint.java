package dev.lockstep.internal.spark.rpc;

import dev.lockstep.internal.comm.Rendezvous;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.resident.ResidentStore;
import dev.lockstep.internal.spark.shim.AskEndpoint;
import dev.lockstep.internal.spark.shim.EndpointRef;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.SparkEnv;
import org.jspecify.annotations.Nullable;

/**
 * The one endpoint on an executor, and its connection to the driver's. The driver frees resident
 * data through it, since a task would need a free slot and the luck to land there. Thread safe.
 */
public final class ExecutorEndpoint {
  private static final String NAME = "lockstep-executor";

  /** Each wait has its own deadline. This only lets Spark forget a question that none answers. */
  private static final Duration FORGET_AFTER = Duration.ofDays(7);

  private final SparkEnv env;
  private final ResidentStore store;
  private final EndpointRef self;

  /** The open data sets that the driver knows this executor to hold. */
  private final Set<Long> announced = ConcurrentHashMap.newKeySet();

  private volatile @Nullable EndpointRef driver;

  public ExecutorEndpoint(SparkEnv env, ResidentStore store) {
    this.env = env;
    this.store = store;
    this.self =
        AskEndpoint.start(
            env,
            NAME,
            (bytes, sender, reply) -> {
              free((Message.FreeData) MessageCodec.decode(bytes));
              reply.accept(MessageCodec.encode(new Message.Answer(true)));
            });
  }

  /** Tells the driver something, and returns its yes or no. */
  public boolean ask(Message message, Wait wait) {
    return ((Message.Answer) exchange(message, null, wait)).yes();
  }

  /** Gives the driver a checkpoint, and returns the file that this has made needless, if any. */
  public Optional<String> save(Message.SaveCheckpoint message, Wait wait) {
    return Optional.of(((Message.Replaced) exchange(message, null, wait)).file())
        .filter(file -> !file.isEmpty());
  }

  /** Returns a rendezvous at the driver for one rank. */
  public Rendezvous rendezvous(String stage, int rank, int size) {
    AtomicInteger rounds = new AtomicInteger();
    return (payload, wait) -> {
      Message meet = new Message.Meet(stage + "#" + rounds.getAndIncrement(), rank, size, payload);
      return ((Message.Met) exchange(meet, null, wait)).payloads();
    };
  }

  /** Makes sure that the driver can free what is stored here for a data set from now on. */
  public void announce(long data, Wait wait) {
    if (!announced.contains(data)) {
      Message hold = new Message.HoldData(data, env.executorId());
      if (!((Message.Answer) exchange(hold, self, wait)).yes()) {
        throw new IllegalArgumentException("The resident data has been closed.");
      }
      announced.add(data);
    }
  }

  private Message exchange(Message message, @Nullable EndpointRef sender, Wait wait) {
    EndpointRef known = driver;
    if (known == null) {
      known = BlockingCall.run(() -> EndpointRef.onDriver(env, DriverEndpoint.NAME), wait);
      driver = known;
    }
    return MessageCodec.decode(
        BlockingCall.await(known.ask(MessageCodec.encode(message), sender, FORGET_AFTER), wait));
  }

  private void free(Message.FreeData free) {
    if (free.round() == ResidentStore.LAST_ROUND) {
      announced.remove(free.data());
    }
    store.sweep(free.data(), free.round(), Set.copyOf(free.kept()));
  }
}
