package dev.lockstep.internal.cli;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.ReduceOp;
import dev.lockstep.Work;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One collective, type and reduction over all sizes, as each rank runs it. */
record Sweep(
    Collective collective,
    ElementType type,
    ReduceOp op,
    int root,
    List<Long> sizes,
    int warmUp,
    int calls,
    int checks)
    implements Serializable {
  /** The mean over the ranks, and their wrong elements together; null if those were not counted. */
  record Timing(double timeUs, double algbwGBps, double busbwGBps, @Nullable Long wrong) {}

  /** {@code count} is of one rank's part. A send and a receive have no in-place form. */
  record Row(long size, long count, Timing outOfPlace, @Nullable Timing inPlace) {}

  /** Returns the rows as JSON, which every serialiser of Spark's can carry. */
  String run(Communicator comm) throws IOException {
    List<Row> rows = new ArrayList<>();
    int parts = collective.splitsInput() || collective.splitsOutput() ? comm.size() : 1;
    for (long size : sizes) {
      long count = size / type.bytes() / parts;
      long inputs = collective.splitsInput() ? count * parts : count;
      long outputs = collective.splitsOutput() ? count * parts : count;
      long bytes = count * parts * type.bytes();
      try (DeviceBuffer whole = comm.device().allocate(type, count * parts);
          DeviceBuffer other = comm.device().allocate(type, outputs)) {
        long own = count * comm.rank();
        DeviceView input = whole.view(inputs < outputs ? own : 0, inputs);
        DeviceView inPlace = whole.view(outputs < inputs ? own : 0, outputs);
        rows.add(
            new Row(
                bytes,
                count,
                time(comm, input, other, count, bytes),
                collective == Collective.SENDRECV
                    ? null
                    : time(comm, input, inPlace, count, bytes)));
      }
    }
    return new ObjectMapper().writeValueAsString(rows);
  }

  private Timing time(
      Communicator comm, DeviceView input, DeviceView output, long count, long bytes) {
    TestData data = new TestData(this, comm.rank(), comm.size(), count);
    long[] wrong = {0};
    for (int round = 0; round < checks; round++) {
      data.prepare(input, output);
      Work unused = collective.call(comm, input, output, op, root);
      wrong[0] += data.countWrong(output);
    }
    repeat(comm, input, output, warmUp);
    comm.barrier();
    long start = System.nanoTime();
    repeat(comm, input, output, calls);
    double[] micros = {(System.nanoTime() - start) / 1e3 / calls};
    comm.allReduce(micros, ReduceOp.AVERAGE);
    comm.allReduce(wrong, ReduceOp.SUM);
    double bandwidth = bytes / micros[0] / 1e3;
    return new Timing(
        micros[0],
        bandwidth,
        bandwidth * collective.busFactor(comm.size()),
        checks == 0 ? null : wrong[0]);
  }

  private void repeat(Communicator comm, DeviceView input, DeviceView output, int times) {
    for (int call = 1; call <= times; call++) {
      Work work = collective.call(comm, input, output, op, root);
      if (call == times) {
        work.await();
      }
    }
  }
}
