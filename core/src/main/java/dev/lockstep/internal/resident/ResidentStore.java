package dev.lockstep.internal.resident;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lockstep.Communicator;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.comm.DeviceRegistry;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spi.Backend;
import dev.lockstep.internal.spi.DeviceRequest;
import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.HostMemory;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/**
 * An executor's resident data. The driver decides which copies of a partition count, so this holds
 * each under the id of the task attempt that loaded it. Thread safe.
 */
public final class ResidentStore {
  /** The round that drops a data set for good. */
  public static final int LAST_ROUND = Integer.MAX_VALUE;

  /** Names one attempt's copy of a partition. The driver numbers its rounds of loading. */
  public record Key(long data, int round, long attempt) implements Serializable {}

  private final DeviceRegistry registry;
  private final AtomicLong spilledBytes = new AtomicLong();
  private final HostGuard hostGuard = new HostGuard(HostMemory::limits);
  private final Map<Key, ResidentPartition> partitions = new HashMap<>();

  /** By data set, the round up to which the driver has decided. */
  @GuardedBy("this")
  private final Map<Long, Integer> sweptRounds = new HashMap<>();

  public ResidentStore(DeviceRegistry registry) {
    this.registry = registry;
  }

  /** Starts to take a partition. The caller must close what it returns. */
  public PartitionWriter writer(
      Key key, int partition, Backend backend, DeviceRequest device, WaitPolicy policy) {
    return new PartitionWriter(
        resident -> store(key, resident),
        registry.forResidentData(backend, device),
        backend.usesGpus(),
        spilledBytes,
        hostGuard,
        partition,
        device.options(),
        policy);
  }

  /** Frees a data set's copies up to a round, also those that end later, but for the named ones. */
  public void sweep(long data, int round, Set<Long> attempts) {
    List<Runnable> steps = new ArrayList<>();
    synchronized (this) {
      sweptRounds.merge(data, round, Math::max);
      for (Key key : List.copyOf(partitions.keySet())) {
        if (key.data == data && key.round <= round && !attempts.contains(key.attempt)) {
          steps.add(requireNonNull(partitions.remove(key))::release);
        }
      }
    }
    Cleanup.all(steps);
  }

  /** Shows copies to a rank, in this order. The caller must close what it returns. */
  public synchronized TaskShard open(Communicator comm, List<Key> keys) {
    List<ResidentPartition> found = keys.stream().map(this::find).toList();
    found.forEach(ResidentPartition::share);
    return new TaskShard((TaskDevice) comm.device(), found);
  }

  /** The caller must release what it returns. */
  synchronized ResidentPartition slice(Key key, long from, long to) {
    return find(key).slice(from, to);
  }

  /** Returns the size of all that it holds, on devices and on the host. */
  public synchronized long bytes() {
    return partitions.values().stream().mapToLong(ResidentPartition::bytes).sum();
  }

  public void close() {
    List<Long> all;
    synchronized (this) {
      all = partitions.keySet().stream().map(Key::data).distinct().toList();
    }
    all.forEach(data -> sweep(data, LAST_ROUND, Set.of()));
  }

  synchronized void store(Key key, ResidentPartition resident) {
    if (key.round > sweptRounds.getOrDefault(key.data, -1)) {
      partitions.put(key, resident.share());
    }
  }

  private ResidentPartition find(Key key) {
    ResidentPartition resident = partitions.get(key);
    if (resident == null) {
      throw new IllegalStateException(
          "The resident data was closed while this run was starting. Close it after its last run.");
    }
    return resident;
  }
}
