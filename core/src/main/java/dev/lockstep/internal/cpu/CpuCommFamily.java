package dev.lockstep.internal.cpu;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.comm.BackendComm;
import dev.lockstep.internal.spi.comm.BackendGraph;
import dev.lockstep.internal.spi.comm.CollectivePrimitives;
import dev.lockstep.internal.spi.comm.CommFamily;
import dev.lockstep.internal.spi.comm.Peers;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The CPU backend's {@link CommFamily}. It runs the TCP algorithms on a {@link CpuStream}, and
 * keeps their first failure.
 */
final class CpuCommFamily implements CommFamily {
  private final Peers peers;
  private final Transport transport;
  private final CpuStream stream;
  private final CpuPrimitives primitives;
  private final AtomicReference<RuntimeException> failure = new AtomicReference<>();

  CpuCommFamily(Peers peers, CpuStream stream, long scratch) {
    this.peers = peers;
    this.transport = new Transport(peers);
    this.stream = stream;
    this.primitives = new CpuPrimitives(transport, scratch);
  }

  @Override
  public BackendComm connect(Options options, WaitPolicy policy) {
    transport.open();
    return new CpuComm(IntStream.range(0, peers.size()).toArray(), peers.rank());
  }

  @Override
  public void checkHealth() {
    RuntimeException first = failure.get();
    if (first != null) {
      throw first;
    }
  }

  @Override
  public BackendGraph capture(Runnable steps) {
    return new BackendGraph() {
      @Override
      public void launch(WaitPolicy policy, Object what) {
        steps.run();
      }

      @Override
      public void close() {}
    };
  }

  @Override
  public void abort() {
    failure.compareAndSet(null, new BackendException("the communicator was aborted."));
    transport.close();
  }

  /**
   * The communicator of all ranks, or a split. All share the sockets, which is safe since one
   * stream runs their operations in order.
   */
  private final class CpuComm implements BackendComm {
    private final int[] members;
    private final int rank;

    CpuComm(int[] members, int rank) {
      this.members = members;
      this.rank = rank;
    }

    @Override
    public void launch(Consumer<CollectivePrimitives> batch, WaitPolicy policy, Object call) {
      stream.submit(() -> run(batch, policy, call));
    }

    @Override
    public @Nullable BackendComm split(
        List<Integer> chosen, Options options, WaitPolicy policy, Object call) {
      return chosen.isEmpty()
          ? null
          : new CpuComm(
              chosen.stream().mapToInt(old -> members[old]).toArray(), chosen.indexOf(rank));
    }

    @Override
    public Runnable register(long address, long bytes, WaitPolicy policy, Object call) {
      return () -> {}; // Sockets need no registered memory.
    }

    private void run(Consumer<CollectivePrimitives> batch, WaitPolicy policy, Object call) {
      // After a failure the sockets are mid-message, so nothing more may use them.
      if (failure.get() != null) {
        return;
      }
      try {
        transport.begin(members, rank, policy, call);
        batch.accept(primitives);
        primitives.finishTransfers();
      } catch (LockstepException | BackendException e) {
        failure.compareAndSet(null, e);
      } catch (RuntimeException | Error e) {
        failure.compareAndSet(null, new BackendException(call + " threw " + e, e));
      }
      if (failure.get() != null) {
        transport.giveUp();
      }
    }
  }
}
