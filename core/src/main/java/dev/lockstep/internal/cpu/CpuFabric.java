package dev.lockstep.internal.cpu;

import dev.lockstep.LockstepException;
import dev.lockstep.internal.Options;
import dev.lockstep.internal.Watch;
import dev.lockstep.internal.backend.BackendException;
import dev.lockstep.internal.backend.Collectives;
import dev.lockstep.internal.backend.Fabric;
import dev.lockstep.internal.backend.Operations;
import dev.lockstep.internal.backend.Peers;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Puts the TCP algorithms on a {@link CpuStream}, and keeps their first failure. */
final class CpuFabric implements Fabric {
  private final Peers peers;
  private final Transport transport;
  private final CpuStream stream;
  private final CpuOperations operations;
  private final AtomicReference<RuntimeException> failure = new AtomicReference<>();

  CpuFabric(Peers peers, CpuStream stream, long scratch) {
    this.peers = peers;
    this.transport = new Transport(peers);
    this.stream = stream;
    this.operations = new CpuOperations(transport, scratch);
  }

  @Override
  public Collectives connect(Options options, Watch watch) {
    transport.open();
    return new Part(IntStream.range(0, peers.size()).toArray(), peers.rank());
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

  /** Some of the ranks. All parts share the sockets, since they share the stream's order. */
  private final class Part implements Collectives {
    private final int[] members;
    private final int rank;

    Part(int[] members, int rank) {
      this.members = members;
      this.rank = rank;
    }

    @Override
    public void launch(Consumer<Operations> batch, Watch watch, Object call) {
      stream.submit(() -> run(batch, watch, call));
    }

    @Override
    public @Nullable Collectives split(
        List<Integer> chosen, Options options, Watch watch, Object call) {
      return chosen.isEmpty()
          ? null
          : new Part(chosen.stream().mapToInt(old -> members[old]).toArray(), chosen.indexOf(rank));
    }

    @Override
    public Runnable register(long address, long bytes, Watch watch, Object call) {
      return () -> {}; // Sockets reach all memory alike.
    }

    private void run(Consumer<Operations> batch, Watch watch, Object call) {
      // After a failure the sockets are mid-message, so nothing more may use them.
      if (failure.get() != null) {
        return;
      }
      try {
        transport.begin(members, rank, watch, call);
        batch.accept(operations);
        operations.finishTransfers();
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
