package dev.lockstep.internal.resident;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lockstep.Communicator;
import dev.lockstep.internal.buffer.TaskDevice;
import dev.lockstep.internal.comm.DeviceRegistry;
import dev.lockstep.internal.comm.RankSpec;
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
import java.util.function.Consumer;

/**
 * An executor's resident data. Retries and speculation can load a partition twice, and the driver
 * decides which copy counts, so each is stored under the task attempt that loaded it. Thread safe.
 */
public final class ResidentStore {
  /** The round that drops a data set for good. */
  public static final int LAST_ROUND = Integer.MAX_VALUE;

  /**
   * The id of one task attempt's copy of a partition.
   *
   * @param data the id of the data set
   * @param round the round of loading, as the driver numbers them
   */
  public record Key(long data, int round, long attempt) implements Serializable {}

  private final DeviceRegistry registry;
  private final AtomicLong spilledBytes = new AtomicLong();
  private final HostGuard hostGuard = new HostGuard(HostMemory::limits);

  @GuardedBy("this")
  private final Map<Key, ResidentPartition> partitions = new HashMap<>();

  /**
   * By data set, the latest round that was swept. A copy from it that arrives late is not stored.
   */
  @GuardedBy("this")
  private final Map<Long, Integer> sweptRounds = new HashMap<>();

  public ResidentStore(DeviceRegistry registry) {
    this.registry = registry;
  }

  /** Returns a writer for one partition, which the caller must close. */
  public PartitionWriter writer(
      Key key, int partition, Backend backend, DeviceRequest device, WaitPolicy policy) {
    return writer(resident -> store(key, resident), partition, backend, device, policy);
  }

  private PartitionWriter writer(
      Consumer<ResidentPartition> onCommit,
      int partition,
      Backend backend,
      DeviceRequest device,
      WaitPolicy policy) {
    return new PartitionWriter(
        onCommit,
        registry.forResidentData(backend, device),
        backend.usesGpus(),
        spilledBytes,
        hostGuard,
        partition,
        device.options(),
        policy);
  }

  /**
   * Frees a data set's copies from all rounds up to this one, except those of the given attempts.
   * Copies from those rounds that are committed later are freed too.
   */
  public void sweep(long data, int round, Set<Long> attempts) {
    List<Runnable> steps = new ArrayList<>();
    synchronized (this) {
      sweptRounds.merge(data, round, Math::max);
      for (Key key : List.copyOf(partitions.keySet())) {
        if (key.data == data && key.round <= round && !attempts.contains(key.attempt)) {
          ResidentPartition swept = requireNonNull(partitions.remove(key));
          steps.add(swept::release);
        }
      }
    }
    Cleanup.all(steps);
  }

  /** Returns a rank's shard over these partitions, in this order. The caller must close it. */
  public synchronized TaskShard open(Communicator comm, List<Key> keys) {
    List<ResidentPartition> found = keys.stream().map(this::find).toList();
    found.forEach(ResidentPartition::share);
    TaskDevice device = (TaskDevice) comm.device();
    RankSpec spec = device.context().spec();
    return new TaskShard(
        device,
        found,
        () -> writer(resident -> {}, 0, spec.backend(), spec.device(), device.context().policy()));
  }

  /** Returns the blocks in a range of a partition's bytes. The caller must release the result. */
  synchronized ResidentPartition slice(Key key, long from, long to) {
    return find(key).slice(from, to);
  }

  /** Returns the size of all that it holds, on devices and on the host. */
  public synchronized long bytes() {
    return partitions.values().stream().mapToLong(ResidentPartition::bytes).sum();
  }

  /** Returns how much is in host memory for want of room on a device. */
  public long spilledBytes() {
    return spilledBytes.get();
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

  private synchronized ResidentPartition find(Key key) {
    ResidentPartition resident = partitions.get(key);
    if (resident == null) {
      throw new IllegalStateException(
          "The resident data was closed while this run was starting. Close it after its last run.");
    }
    return resident;
  }
}
