package dev.lockstep.internal.spark.shim;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcTimeout;
import org.apache.spark.util.RpcUtils;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import scala.concurrent.duration.FiniteDuration;

/** A reference to an {@link AskEndpoint}, in this process or another. Thread safe. */
public final class EndpointRef {
  private final RpcEndpointRef ref;

  EndpointRef(RpcEndpointRef ref) {
    this.ref = ref;
  }

  /** Finds the driver's endpoint of that name. It blocks, for up to Spark's own timeout. */
  public static EndpointRef onDriver(SparkEnv env, String name) {
    return new EndpointRef(RpcUtils.makeDriverRef(name, env.conf(), env.rpcEnv()));
  }

  /**
   * Sends a message, and returns its answer.
   *
   * @param sender where this process can be asked in turn, or null
   * @param limit after which Spark forgets the question, and fails the answer
   */
  public CompletableFuture<byte[]> ask(
      byte[] message, @Nullable EndpointRef sender, Duration limit) {
    return ScalaBridge.toJava(
        ref.ask(
            new Tuple2<>(message, sender == null ? null : sender.ref),
            new RpcTimeout(new FiniteDuration(limit.toMillis(), TimeUnit.MILLISECONDS), "Lockstep"),
            ScalaBridge.<byte[]>anyTag()));
  }
}
