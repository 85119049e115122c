package dev.lockstep.internal.spark.resident;

import dev.lockstep.Communicator;
import dev.lockstep.Shard;
import dev.lockstep.barrier.ShardFunction;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.resident.BlockMover;
import dev.lockstep.internal.spark.serde.JavaSerde;
import dev.lockstep.internal.spark.shim.TaskShim;
import dev.lockstep.internal.spark.task.ExecutorState;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.TaskContext;

/** The body of a barrier task that moves resident blocks between ranks. */
record MoveTask(long data, List<BlockMover.Move> moves, Options options)
    implements ShardFunction<List<Shard>, byte[]> {
  @Override
  public byte[] call(Communicator comm, List<Shard> none) {
    Runnable checkAlive = TaskShim.killCheck(TaskContext.get());
    ExecutorState.endpoint()
        .announce(
            data,
            WaitPolicy.of("Rank " + comm.rank(), options, Setting.TIMEOUT, checkAlive)
                .start("the driver"));
    return JavaSerde.of(
        new ArrayList<>(new BlockMover(ExecutorState.runtime().store(), comm).run(moves)));
  }

  /** Reads what the ranks have returned. */
  static List<BlockMover.Moved> results(List<byte[]> byRank) {
    return byRank.stream()
        .flatMap(own -> JavaSerde.<ArrayList<BlockMover.Moved>>read(own).stream())
        .toList();
  }
}
