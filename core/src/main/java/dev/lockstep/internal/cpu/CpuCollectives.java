package dev.lockstep.internal.cpu;

import dev.lockstep.ElementType;
import dev.lockstep.LockstepException;
import dev.lockstep.ReduceOp;
import dev.lockstep.internal.OffHeap;
import dev.lockstep.internal.Watch;
import dev.lockstep.internal.backend.BackendException;
import dev.lockstep.internal.backend.Collectives;
import dev.lockstep.internal.backend.Peers;
import java.util.concurrent.atomic.AtomicReference;

/** Puts the TCP algorithms on a {@link CpuStream}, and keeps their first failure. */
final class CpuCollectives implements Collectives {
  private final Transport transport;
  private final CpuStream stream;
  private final AllReduce allReduce;
  private final Broadcast broadcast;
  private final AtomicReference<RuntimeException> failure = new AtomicReference<>();

  CpuCollectives(Peers peers, CpuStream stream, long scratch) {
    this.transport = new Transport(peers);
    this.stream = stream;
    this.allReduce = new AllReduce(transport, scratch);
    this.broadcast = new Broadcast(transport);
  }

  @Override
  public void connect(Watch watch) {
    transport.open();
  }

  @Override
  public void allReduce(
      long input,
      long output,
      long count,
      ElementType type,
      ReduceOp op,
      Watch watch,
      Object call) {
    submit(
        watch,
        call,
        () -> {
          if (input != output) {
            OffHeap.copy(output, input, count * type.bytes());
          }
          allReduce.run(output, count, type, op);
        });
  }

  @Override
  public void broadcast(long address, long bytes, int root, Watch watch, Object call) {
    submit(watch, call, () -> broadcast.run(address, bytes, root));
  }

  @Override
  public void checkHealth() {
    RuntimeException first = failure.get();
    if (first != null) {
      throw first;
    }
  }

  @Override
  public void abort() {
    failure.compareAndSet(null, new BackendException("the communicator was aborted."));
    transport.close();
  }

  private void submit(Watch watch, Object call, Runnable algorithm) {
    stream.submit(
        () -> {
          // After a failure the sockets are mid-message, so nothing more may use them.
          if (failure.get() == null) {
            try {
              transport.begin(watch, call);
              algorithm.run();
            } catch (LockstepException | BackendException e) {
              failure.compareAndSet(null, e);
            } catch (RuntimeException | Error e) {
              failure.compareAndSet(null, new BackendException(call + " threw " + e, e));
            }
            if (failure.get() != null) {
              transport.giveUp();
            }
          }
        });
  }
}
