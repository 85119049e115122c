package dev.lockstep.internal.spark.shim;

import dev.lockstep.internal.failure.Wait;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.util.RpcUtils;
import scala.Function1;
import scala.PartialFunction;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/**
 * An endpoint of Spark's RPC, so it opens no port, needs no plugin, and has Spark's authentication.
 * That RPC cannot load our classes, so no message or answer may have one.
 */
public abstract class AskEndpoint implements RpcEndpoint {
  private final RpcEnv env;

  public AskEndpoint(RpcEnv env) {
    this.env = env;
  }

  protected abstract Object answer(Object message);

  /** Asks the driver's desk of that name, from an executor. */
  public static Object askDriver(String name, Object message, Wait wait) {
    SparkEnv env = SparkEnv.get();
    return BlockingCall.run(
        () ->
            RpcUtils.makeDriverRef(name, env.conf(), env.rpcEnv())
                .askSync(message, ScalaBridge.anyTag()),
        wait);
  }

  @Override
  public RpcEnv rpcEnv() {
    return env;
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
        caller.reply(answer(message));
        @SuppressWarnings("unchecked") // B is Unit or above it.
        B unit = (B) BoxedUnit.UNIT;
        return unit;
      }
    };
  }
}
