package dev.lockstep.internal.cpu;

import static java.util.Objects.requireNonNull;

import com.sun.management.OperatingSystemMXBean;
import dev.lockstep.internal.cpu.math.CpuMath;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.spi.DeviceBlas;
import dev.lockstep.internal.spi.DeviceDriver;
import dev.lockstep.internal.spi.DeviceFunction;
import dev.lockstep.internal.spi.DeviceInfo;
import dev.lockstep.internal.spi.DeviceMath;
import dev.lockstep.internal.spi.DeviceTimer;
import dev.lockstep.internal.spi.KernelSource;
import dev.lockstep.internal.spi.comm.CommFamily;
import dev.lockstep.internal.spi.comm.Peers;
import dev.lockstep.internal.util.HostMemory;
import dev.lockstep.internal.util.OffHeap;
import dev.lockstep.internal.util.Units;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/**
 * The CPU backend's {@link DeviceDriver}: off-heap memory stands for the device's, and a thread for
 * each stream.
 */
final class CpuDriver implements DeviceDriver {
  private static final OperatingSystemMXBean SYSTEM =
      (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();

  private final HostPool pool = new HostPool();
  private final long scratch = allocateOrFail(AllReduce.SCRATCH_BYTES);
  private final CpuStream stream = new CpuStream();
  private final List<CpuStream> sideStreams = new ArrayList<>();
  private final DeviceInfo info =
      new DeviceInfo(
          "host memory",
          "",
          "",
          "cpu",
          Set.of(),
          1,
          HostMemory.totalBytes(),
          HostMemory.totalBytes() / 2,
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
  public DeviceTimer timer() {
    return backendStream -> {
      AtomicReference<OptionalLong> time = new AtomicReference<>(OptionalLong.empty());
      ((CpuStream) backendStream).submit(() -> time.set(OptionalLong.of(System.nanoTime())));
      return () -> requireNonNull(time.get());
    };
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
  public BackendStream stream() {
    return stream;
  }

  @Override
  public BackendStream newStream() {
    sideStreams.removeIf(CpuStream::isClosed);
    CpuStream side = new CpuStream();
    sideStreams.add(side);
    return side;
  }

  @Override
  public BackendStream borrowStream(long address) {
    return sideStreams.stream()
        .filter(side -> side.address() == address && !side.isClosed())
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "The cpu backend has no stream at 0x%x. It can borrow only what this device's newStream() has lent."
                        .formatted(address)))
        .share();
  }

  @Override
  public void checkBorrowable(long address, long bytes) {
    // All of the process's memory is this device's.
  }

  @Override
  public long allocateSymmetric(long bytes) {
    return OffHeap.allocate(bytes);
  }

  @Override
  public void freeSymmetric(long address) {
    OffHeap.free(address);
  }

  @Override
  public Supplier<DeviceFunction> compile(KernelSource source) {
    throw new UnsupportedOperationException(
        "The cpu backend cannot run the CUDA kernel %s. Use a Matrix's arithmetic, which runs on both backends, or check device().backend() and do that step in Java."
            .formatted(source.name()));
  }

  @Override
  public Supplier<DeviceBlas> blas() {
    throw new UnsupportedOperationException("The cpu backend's memory needs no device BLAS.");
  }

  @Override
  public DeviceMath math(DeviceMath.Resources resources) {
    return new CpuMath((on, operation) -> ((CpuStream) on).submit(operation));
  }

  @Override
  public CommFamily family(Peers peers) {
    return new CpuCommFamily(peers, stream, scratch);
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
