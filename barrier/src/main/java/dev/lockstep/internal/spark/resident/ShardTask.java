package dev.lockstep.internal.spark.resident;

import dev.lockstep.Communicator;
import dev.lockstep.ReduceOp;
import dev.lockstep.Shard;
import dev.lockstep.barrier.RankFunction;
import dev.lockstep.barrier.ShardFunction;
import dev.lockstep.internal.columns.ColumnShard;
import dev.lockstep.internal.resident.ResidentStore;
import dev.lockstep.internal.resident.TaskShard;
import dev.lockstep.internal.spark.placement.RankSlot;
import dev.lockstep.internal.spark.task.ExecutorState;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;

/**
 * The body of a barrier task over resident data. It has no result if Spark put any rank away from
 * its data.
 */
record ShardTask<R>(
    List<RankSlot> slots, List<ShardAssignment> assignments, ShardFunction<List<Shard>, R> function)
    implements RankFunction<Object, Iterator<R>> {
  @Override
  public Iterator<R> call(Communicator comm, Iterator<Object> noRows) throws Exception {
    int[] misplaced = {
      slots.get(comm.rank()).executor().equals(SparkEnv.get().executorId()) ? 0 : 1
    };
    comm.allReduce(misplaced, ReduceOp.MAX);
    return misplaced[0] > 0
        ? Collections.emptyIterator()
        : Collections.singletonList(callWith(comm, List.of())).iterator();
  }

  private R callWith(Communicator comm, List<Shard> opened) throws Exception {
    if (opened.size() == assignments.size()) {
      return function.call(comm, opened);
    }
    ShardAssignment assignment = assignments.get(opened.size());
    List<ResidentStore.Key> storeKeys = assignment.byRank().get(comm.rank());
    try (TaskShard stored = ExecutorState.runtime().store().open(comm, storeKeys);
        ColumnShard columns =
            assignment.columns() == null
                ? null
                : new ColumnShard(comm, stored, assignment.columns())) {
      Shard next = columns == null ? stored : columns;
      return callWith(comm, Stream.concat(opened.stream(), Stream.of(next)).toList());
    }
  }
}
