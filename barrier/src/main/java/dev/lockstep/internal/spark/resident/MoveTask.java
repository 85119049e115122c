package dev.lockstep.internal.spark.resident;

import dev.lockstep.Communicator;
import dev.lockstep.Shard;
import dev.lockstep.barrier.ShardFunction;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.resident.BlockMover;
import dev.lockstep.internal.spark.rpc.ExecutorEndpoint;
import dev.lockstep.internal.spark.serde.JavaSerde;
import dev.lockstep.internal.spark.task.ExecutorState;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.TaskContext;

/** A rank's part in moving resident blocks. It returns what the moves have left on it. */
record MoveTask(long data, List<BlockMover.Move> moves, Options options)
    implements ShardFunction<List<Shard>, byte[]> {
  @Override
  public byte[] call(Communicator comm, List<Shard> none) {
    Runnable checkAlive = TaskContext.get()::killTaskIfInterrupted;
    ExecutorEndpoint.announce(
        data,
        WaitPolicy.of("Rank " + comm.rank(), options, Setting.TIMEOUT, checkAlive)
            .start("the driver"));
    return JavaSerde.of(
        new ArrayList<>(new BlockMover(ExecutorState.runtime().store(), comm).run(moves)));
  }
}
