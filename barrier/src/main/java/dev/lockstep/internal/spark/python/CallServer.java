package dev.lockstep.internal.spark.python;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.Communicator;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.LockstepException;
import dev.lockstep.ReduceOp;
import dev.lockstep.Work;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.collective.TaskCommunicator;
import dev.lockstep.internal.task.RankContext;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Makes a worker's calls on the task's communicator, and waits for each. Not thread safe.
 *
 * <p>A collective's words are its operation, type, reduction and root; the region, offset and count
 * of its input and of its output; and the counts of any unequal parts, the input's first.
 */
@SuppressWarnings("EnumOrdinal") // The worker has the codes from the same lists, in its Welcome.
final class CallServer implements AutoCloseable {
  private static final byte[] NOTHING = {};
  private static final int INPUT = 4;
  private static final int OUTPUT = 7;
  private static final int COUNTS = 10;

  /** What a worker can ask for. */
  enum Operation {
    ALL_REDUCE,
    BROADCAST,
    REDUCE,
    ALL_GATHER,
    REDUCE_SCATTER,
    ALL_TO_ALL,
    GATHER,
    SCATTER,
    SEND,
    RECV,
    BARRIER,
    /** Waits until all ranks' functions have returned, however long that takes. */
    AWAIT_PEERS,
    /** Maps the file that the text names as region 0. */
    MAP_HOST,
    /** Opens the GPU memory whose handle is the text, as the region of the next word. */
    OPEN_GPU,
    CLOSE_GPU,
    SAVE_CHECKPOINT,
    CHECKPOINT,
    /** Fails the job with the text, which is the function's traceback. */
    FAIL
  }

  private final Communicator comm;
  private final WorkerMemory memory;

  CallServer(Communicator comm) {
    this.comm = comm;
    this.memory = new WorkerMemory((TaskDevice) comm.device());
  }

  byte[] call(long[] words, byte[] text) {
    Operation operation = Operation.values()[(int) words[0]];
    switch (operation) {
      case BARRIER -> comm.barrier();
      case AWAIT_PEERS -> ((TaskCommunicator) comm).awaitPeersReturn();
      case MAP_HOST -> memory.mapHost(Path.of(new String(text, UTF_8)));
      case OPEN_GPU -> memory.openGpu(words[1], text);
      case CLOSE_GPU -> memory.closeGpu(words[1]);
      case SAVE_CHECKPOINT -> comm.saveCheckpoint(text);
      case FAIL -> fail(new String(text, UTF_8));
      case CHECKPOINT -> {
        return comm.checkpoint(byte[].class).orElse(NOTHING);
      }
      default -> collective(operation, words);
    }
    return NOTHING;
  }

  private void fail(String traceback) {
    RankContext context = ((TaskDevice) comm.device()).context();
    LockstepException unused =
        context
            .failures()
            .fail(new LockstepException(context.spec().who() + " failed: " + traceback));
    context.failures().report();
  }

  private void collective(Operation operation, long[] words) {
    ElementType type = ElementType.values()[(int) words[1]];
    WorkerMemory.Range from =
        new WorkerMemory.Range(words[INPUT], words[INPUT + 1], type, words[INPUT + 2]);
    WorkerMemory.Range to =
        new WorkerMemory.Range(words[OUTPUT], words[OUTPUT + 1], type, words[OUTPUT + 2]);
    try (DeviceBuffer input = memory.open(from, true);
        DeviceBuffer other = to.equals(from) ? null : memory.open(to, false)) {
      DeviceView output = to.equals(from) ? input : other;
      start(
              operation,
              input,
              output,
              ReduceOp.values()[(int) words[2]],
              (int) words[3],
              Arrays.copyOfRange(words, COUNTS, words.length))
          .await();
      if (output != null) {
        memory.giveBack(output, to);
      }
    }
  }

  @SuppressWarnings("NullAway") // The communicator checks which views a rank may leave out.
  private Work start(
      Operation operation,
      @Nullable DeviceView input,
      @Nullable DeviceView output,
      ReduceOp op,
      int root,
      long[] counts) {
    boolean equal = counts.length == 0;
    return switch (operation) {
      case ALL_REDUCE -> comm.allReduce(input, output, op);
      case BROADCAST -> comm.broadcast(input, output == null ? input : output, root);
      case REDUCE -> comm.reduce(input, output, op, root);
      case ALL_GATHER ->
          equal ? comm.allGather(input, output) : comm.allGather(input, output, counts);
      case REDUCE_SCATTER ->
          equal
              ? comm.reduceScatter(input, output, op)
              : comm.reduceScatter(input, counts, output, op);
      case ALL_TO_ALL ->
          comm.allToAll(
              input,
              Arrays.copyOf(counts, comm.size()),
              output,
              Arrays.copyOfRange(counts, comm.size(), counts.length));
      case GATHER -> comm.gather(input, output, root);
      case SCATTER -> comm.scatter(input, output, root);
      case SEND -> comm.send(input, root);
      case RECV -> comm.receive(output, root);
      default -> throw new IllegalStateException(operation + " is no collective.");
    };
  }

  @Override
  public void close() {
    memory.close();
  }
}
