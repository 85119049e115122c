package dev.lockstep.internal.spark.shim;

import java.util.function.Consumer;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.IsolatedRpcEndpoint;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.jspecify.annotations.Nullable;
import scala.Function1;
import scala.PartialFunction;
import scala.Tuple2;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/**
 * An endpoint of Spark's RPC that answers bytes with bytes, on one thread of its own. It opens no
 * port, needs no plugin, and has Spark's authentication. That RPC cannot load the classes of a jar
 * that came through {@code --jars}, which is why no other type crosses.
 */
public final class AskEndpoint implements IsolatedRpcEndpoint {
  private final RpcEnv env;
  private final Handler handler;

  /** What an endpoint does with a message. */
  public interface Handler {
    /**
     * Handles a message. What it throws reaches the sender.
     *
     * @param sender the endpoint at which the sender can be asked in turn, if it named one
     * @param reply to call once, now or later
     */
    void receive(byte[] message, @Nullable EndpointRef sender, Consumer<byte[]> reply);
  }

  private AskEndpoint(RpcEnv env, Handler handler) {
    this.env = env;
    this.handler = handler;
  }

  /** Starts an endpoint in this process. */
  public static EndpointRef start(SparkEnv spark, String name, Handler handler) {
    return new EndpointRef(
        spark.rpcEnv().setupEndpoint(name, new AskEndpoint(spark.rpcEnv(), handler)));
  }

  @Override
  public RpcEnv rpcEnv() {
    return env;
  }

  @Override
  public int threadCount() {
    return 1;
  }

  @Override
  public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext caller) {
    return new AbstractPartialFunction<>() {
      @Override
      public boolean isDefinedAt(Object message) {
        return true;
      }

      @Override
      public <A, B> B applyOrElse(A message, Function1<A, B> otherwise) {
        Tuple2<?, ?> pair = (Tuple2<?, ?>) message;
        EndpointRef sender = pair._2() instanceof RpcEndpointRef ref ? new EndpointRef(ref) : null;
        handler.receive((byte[]) pair._1(), sender, caller::reply);
        @SuppressWarnings("unchecked") // B is Unit or above it.
        B unit = (B) BoxedUnit.UNIT;
        return unit;
      }
    };
  }
}
