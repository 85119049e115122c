package dev.lockstep.internal.resident;

import static java.util.Objects.requireNonNull;

import dev.lockstep.BlockSink;
import dev.lockstep.ElementType;
import dev.lockstep.OutOfDeviceMemoryException;
import dev.lockstep.internal.comm.DeviceLease;
import dev.lockstep.internal.config.Options;
import dev.lockstep.internal.config.Setting;
import dev.lockstep.internal.device.DeviceContext;
import dev.lockstep.internal.device.MemoryRange;
import dev.lockstep.internal.device.MemoryUse;
import dev.lockstep.internal.failure.Wait;
import dev.lockstep.internal.failure.WaitPolicy;
import dev.lockstep.internal.spi.BackendException;
import dev.lockstep.internal.spi.KernelSource;
import dev.lockstep.internal.util.Cleanup;
import dev.lockstep.internal.util.HostMemory;
import dev.lockstep.internal.util.OffHeap;
import dev.lockstep.internal.util.RefCount;
import dev.lockstep.internal.util.Units;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The {@link BlockSink} of one loading task. It puts blocks on the device, or in pinned host memory
 * once the device is full. It needs no lease, so many tasks load at once. Not thread safe.
 */
public final class PartitionWriter implements BlockSink, AutoCloseable {
  /** The most that resident data leaves free for the buffers of the runs over it. */
  private static final long MAX_HEADROOM = 4L << 30;

  private final Consumer<ResidentPartition> onCommit;
  private final DeviceLease lease;
  private final DeviceContext deviceContext;
  private final AtomicLong spilledBytes;
  private final int partition;
  private final WaitPolicy policy;
  private final HostGuard hostGuard;
  private final SpillAllocator spill;
  private final ResidentPartition resident = new ResidentPartition();
  private final long cap;
  private final long deviceLimit;
  private final long spillLimit;
  private final OffHeap.BufferView bufferView = new OffHeap.BufferView();

  /** Null where the device's memory is the host's. */
  private final @Nullable PinnedUploader uploader;

  private boolean closed;

  PartitionWriter(
      Consumer<ResidentPartition> onCommit,
      DeviceLease lease,
      boolean usesGpus,
      AtomicLong spilledBytes,
      HostGuard hostGuard,
      int partition,
      Options options,
      WaitPolicy policy) {
    this.onCommit = onCommit;
    this.lease = lease;
    this.deviceContext = lease.deviceContext();
    this.spilledBytes = spilledBytes;
    this.partition = partition;
    this.policy = policy;
    this.hostGuard = hostGuard;
    this.spill = new SpillAllocator(deviceContext, policy);
    this.cap = options.get(Setting.MAX_DEVICE_MEMORY).orElse(deviceContext.info().defaultCap());
    MemoryUse use = deviceContext.use();
    // The host counts its file cache as taken, so only a GPU's figure is a limit.
    long room = usesGpus ? Math.min(cap, use.reserved() + use.free()) : cap;
    this.deviceLimit = room - Math.min(room / 4, MAX_HEADROOM);
    this.spillLimit =
        options
            .get(Setting.MAX_SPILL_MEMORY)
            .orElse(Math.max(0, HostMemory.totalBytes() - Runtime.getRuntime().maxMemory()) / 4);
    this.uploader = usesGpus ? new PinnedUploader(deviceContext, policy) : null;
    deviceContext.idleAfter(options.get(Setting.IDLE_TIMEOUT));
  }

  @Override
  public void add(Buffer... buffers) {
    if (closed) {
      throw new IllegalStateException("The loader has returned. Add blocks only before that.");
    }
    StoredBlock block =
        reserve(
            Stream.of(buffers)
                .map(buffer -> new MemoryRange(0, typeOf(buffer), buffer.remaining()))
                .toList());
    long bytes = block.bytes();
    PinnedUploader via = block.spilled() ? null : uploader;
    for (long from = 0; from < bytes; from += PinnedUploader.PIECE_BYTES) {
      long start = from;
      long end = Math.min(bytes, from + PinnedUploader.PIECE_BYTES);
      LongConsumer fill =
          address -> {
            for (int i = 0; i < buffers.length; i++) {
              write(buffers[i], block.buffers().get(i), start, end, address);
            }
          };
      if (via == null) {
        fill.accept(block.address() + start);
      } else {
        via.send(block.address() + start, end - start, fill);
      }
    }
  }

  @Override
  public void precompile(String source, String name, String... options) {
    KernelSource kernel =
        new KernelSource(
            requireNonNull(source, "The source is null."),
            requireNonNull(name, "The name is null."),
            List.of(options));
    if (uploader != null) {
      deviceContext.preloader().startKernel(kernel);
    }
  }

  @Override
  public void preloadBlas() {
    if (uploader != null) {
      deviceContext.preloader().startBlas();
    }
  }

  /** Adds a block with buffers of these types and counts, for the caller to fill. */
  StoredBlock reserve(List<MemoryRange> buffers) {
    policy.check().run();
    List<MemoryRange> layout = new ArrayList<>();
    long bytes = 0;
    for (MemoryRange buffer : buffers) {
      layout.add(new MemoryRange(bytes, buffer.type(), buffer.count()));
      bytes = StoredBlock.align(bytes + buffer.bytes());
    }
    StoredBlock block = place(bytes, layout);
    resident.blocks().add(block);
    return block;
  }

  /** Puts what was added in the store, and returns its size. */
  public PartitionSize commit() {
    if (uploader != null) {
      uploader.drain();
    }
    onCommit.accept(resident);
    return resident.size();
  }

  /** Frees what was added, unless it was committed. */
  @Override
  public void close() {
    if (!closed) {
      closed = true;
      Cleanup.all(uploader == null ? () -> {} : uploader::close, spill::close, resident::release);
    }
  }

  private StoredBlock place(long bytes, List<MemoryRange> layout) {
    if (bytes == 0) {
      return new StoredBlock(partition, 0, 0, false, layout, new RefCount(() -> {}));
    }
    if (uploader == null) {
      hostGuard.check(bytes, policy.who());
    }
    long address = onDevice(bytes);
    if (address == 0) {
      return onHost(bytes, layout);
    }
    // A local, so that the lambda does not keep this writer and its task from being collected.
    DeviceContext pool = deviceContext;
    RefCount users =
        new RefCount(() -> pool.free(new MemoryRange(address, ElementType.INT8, bytes)));
    return new StoredBlock(partition, address, bytes, false, layout, users);
  }

  private StoredBlock onHost(long bytes, List<MemoryRange> layout) {
    if (uploader != null) {
      hostGuard.check(bytes, policy.who());
    }
    AtomicLong spillTotal = spilledBytes;
    long before = spillTotal.getAndAdd(bytes);
    SpillAllocator.Range range;
    try {
      if (before + bytes > spillLimit) {
        throw tooBig(bytes, before);
      }
      range = spill.allocate(bytes);
    } catch (RuntimeException e) {
      spillTotal.addAndGet(-bytes);
      throw e instanceof BackendException refusal && !refusal.isLoss()
          ? (RuntimeException) tooBig(bytes, before).initCause(refusal)
          : e;
    }
    RefCount users =
        new RefCount(
            () -> {
              spillTotal.addAndGet(-bytes);
              range.slab().release();
            });
    return new StoredBlock(partition, range.address(), bytes, true, layout, users);
  }

  private long onDevice(long bytes) {
    for (Wait wait = policy.start("a failed communicator to let go of the device");
        ;
        wait.pause()) {
      synchronized (deviceContext.lock()) {
        deviceContext.checkOpen();
        if (lease.isPoolSafe()) {
          return deviceContext.allocate(bytes, deviceLimit);
        }
      }
    }
  }

  private OutOfDeviceMemoryException tooBig(long bytes, long spilled) {
    return new OutOfDeviceMemoryException(
        "%s has no room for %s more of resident data. On %s buffers hold %s, and may hold %s of a cap of %s (%s). Host memory holds %s, and may hold %s (%s). Add ranks, close other resident data, or raise a cap."
            .formatted(
                policy.who(),
                Units.size(bytes),
                deviceContext.info().name(),
                Units.size(deviceContext.allocatedBytes()),
                Units.size(deviceLimit),
                Units.size(cap),
                Setting.MAX_DEVICE_MEMORY,
                Units.size(spilled),
                Units.size(spillLimit),
                Setting.MAX_SPILL_MEMORY));
  }

  /** Writes a buffer's share of a block's bytes from {@code start} to {@code end}. */
  private void write(Buffer source, MemoryRange place, long start, long end, long address) {
    long from = Math.max(start, place.address());
    long to = Math.min(end, place.address() + place.bytes());
    if (from >= to) {
      return;
    }
    int size = place.type().bytes();
    Buffer part =
        source.slice(
            source.position() + (int) ((from - place.address()) / size), (int) (to - from) / size);
    ByteBuffer target = bufferView.over(address + from - start, (int) (to - from));
    if (part instanceof DoubleBuffer doubles) {
      target.asDoubleBuffer().put(doubles);
    } else if (part instanceof FloatBuffer floats) {
      target.asFloatBuffer().put(floats);
    } else if (part instanceof LongBuffer longs) {
      target.asLongBuffer().put(longs);
    } else if (part instanceof IntBuffer ints) {
      target.asIntBuffer().put(ints);
    } else {
      target.put((ByteBuffer) part);
    }
  }

  private static ElementType typeOf(Buffer buffer) {
    if (buffer instanceof DoubleBuffer) {
      return ElementType.FLOAT64;
    } else if (buffer instanceof FloatBuffer) {
      return ElementType.FLOAT32;
    } else if (buffer instanceof LongBuffer) {
      return ElementType.INT64;
    } else if (buffer instanceof IntBuffer) {
      return ElementType.INT32;
    } else if (buffer instanceof ByteBuffer) {
      return ElementType.INT8;
    }
    throw new IllegalArgumentException(
        "A block cannot hold %s. Pass buffers of bytes, ints, longs, floats or doubles."
            .formatted(buffer));
  }
}
