package dev.lockstep.internal.cpu;

import com.sun.management.OperatingSystemMXBean;
import dev.lockstep.internal.OffHeap;
import dev.lockstep.internal.Units;
import dev.lockstep.internal.backend.BackendException;
import dev.lockstep.internal.backend.Collectives;
import dev.lockstep.internal.backend.DeviceDriver;
import dev.lockstep.internal.backend.DeviceInfo;
import dev.lockstep.internal.backend.Peers;
import java.lang.management.ManagementFactory;

/** Off-heap memory and a thread, in the shape of a GPU and its stream. */
final class CpuDriver implements DeviceDriver {
  private static final OperatingSystemMXBean SYSTEM =
      (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();

  private final HostPool pool = new HostPool();
  private final long scratch = allocateOrFail(AllReduce.SCRATCH_BYTES);
  private final CpuStream stream = new CpuStream();
  private final DeviceInfo info =
      new DeviceInfo(
          "host memory",
          "",
          "",
          "cpu",
          SYSTEM.getTotalMemorySize(),
          SYSTEM.getTotalMemorySize() / 2,
          "The JVM's heap and the host's other processes hold the rest.");

  @Override
  public DeviceInfo info() {
    return info;
  }

  @Override
  public long allocate(long bytes) {
    return pool.take(bytes);
  }

  @Override
  public void free(long address, long bytes) {
    pool.give(address, bytes);
  }

  @Override
  public long reservedBytes() {
    return pool.reservedBytes();
  }

  @Override
  public long freeBytes() {
    return SYSTEM.getFreeMemorySize();
  }

  @Override
  public void trim() {
    pool.trim();
  }

  @Override
  public long allocateStaging(long bytes) {
    return allocateOrFail(bytes);
  }

  @Override
  public void freeStaging(long address) {
    OffHeap.free(address);
  }

  @Override
  public void copy(long to, long from, long bytes) {
    stream.submit(() -> OffHeap.copy(to, from, bytes));
  }

  @Override
  public void zero(long address, long bytes) {
    stream.submit(() -> OffHeap.zero(address, bytes));
  }

  @Override
  public long lastTicket() {
    return stream.lastTicket();
  }

  @Override
  public boolean isComplete(long ticket) {
    return stream.isComplete(ticket);
  }

  @Override
  public void advance(long ticket) {
    stream.advance(ticket);
  }

  @Override
  public Collectives collectives(Peers peers) {
    return new CpuCollectives(peers, stream, scratch);
  }

  @Override
  public void close() {
    stream.close();
    pool.trim();
    OffHeap.free(scratch);
  }

  private static long allocateOrFail(long bytes) {
    long address = OffHeap.allocate(bytes);
    if (address == 0) {
      throw new BackendException("the host cannot spare " + Units.size(bytes) + " of memory.");
    }
    return address;
  }
}
