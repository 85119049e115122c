package dev.lockstep.internal.spark.shim.scheduler;

import dev.lockstep.internal.spark.shim.ScalaBridge;
import dev.lockstep.internal.spark.shim.SparkMethod;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.spark.ExecutorAllocationClient;
import org.apache.spark.SparkContext;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.status.AppStatusStore;
import org.apache.spark.status.api.v1.ExecutorSummary;
import org.apache.spark.storage.BlockManagerMessages;
import org.apache.spark.storage.RDDBlockId;

/** What the driver privately knows of its executors, and can do to them. */
public final class ExecutorShim {
  private static final SparkMethod EXECUTOR_LIST =
      new SparkMethod(AppStatusStore.class, "executorList", boolean.class);

  private ExecutorShim() {}

  /** Returns the driver, and the executors that are starting or running. */
  public static Stream<ExecutorSummary> list(SparkContext context) {
    return EXECUTOR_LIST.callForList(ExecutorSummary.class, context.statusStore(), true).stream();
  }

  /** The list has one that is lost or leaving until the cluster manager confirms it. */
  public static boolean isActive(SparkContext context, String executor) {
    return !(context.schedulerBackend() instanceof ExecutorAllocationClient backend)
        || backend.isExecutorActive(executor);
  }

  /** Returns the preferred location that means "on this executor". */
  public static String location(String host, String executor) {
    return "executor_" + host + "_" + executor;
  }

  /** Killing a frozen one takes a while, but it is inactive from now. */
  public static void killAndReplace(SparkContext context, String executor) {
    context.killAndReplaceExecutor(executor);
  }

  /**
   * Asks an executor a harmless question, unless Spark knows that it is gone. It goes to the block
   * manager, since Lockstep's own endpoint is not there before the executor's first load.
   */
  public static Optional<CompletableFuture<Object>> ping(SparkContext context, String executor) {
    scala.Option<RpcEndpointRef> endpoint =
        context.env().blockManager().master().getExecutorEndpointRef(executor);
    Object question =
        new BlockManagerMessages.GetBlockStatus(new RDDBlockId(Integer.MAX_VALUE, 0), false);
    return endpoint.isEmpty()
        ? Optional.empty()
        : Optional.of(ScalaBridge.toJava(endpoint.get().ask(question, ScalaBridge.anyTag())));
  }
}
