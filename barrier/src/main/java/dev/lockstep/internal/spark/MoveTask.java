package dev.lockstep.internal.spark;

import dev.lockstep.Communicator;
import dev.lockstep.Shard;
import dev.lockstep.barrier.ShardFunction;
import dev.lockstep.internal.Options;
import dev.lockstep.internal.Setting;
import dev.lockstep.internal.Watch;
import dev.lockstep.internal.rank.BlockMover;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.TaskContext;

/** A rank's part in moving resident blocks. It returns what the moves have left on it. */
record MoveTask(long data, List<BlockMover.Move> moves, Options options)
    implements ShardFunction<List<Shard>, byte[]> {
  @Override
  public byte[] call(Communicator comm, List<Shard> none) {
    Runnable checkAlive = TaskContext.get()::killTaskIfInterrupted;
    DepotLine.announce(
        data,
        Watch.of("Rank " + comm.rank(), options, Setting.TIMEOUT, checkAlive).start("the driver"));
    return Bytes.of(
        new ArrayList<>(new BlockMover(ExecutorState.runtime().store(), comm).run(moves)));
  }
}
