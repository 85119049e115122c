package dev.lockstep.internal.util;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * Unchecked access to host memory by address. In Java 17 only {@code sun.misc.Unsafe} reaches
 * memory that is longer than 2 GiB or that a native library owns. It is called through constant
 * handles, which the JIT inlines, because naming the class is a compiler warning that nothing can
 * suppress.
 */
public final class OffHeap {
  private static final MethodHandle ALLOCATE = unsafe("allocateMemory", long.class, long.class);
  private static final MethodHandle FREE = unsafe("freeMemory", void.class, long.class);
  private static final MethodHandle SET =
      unsafe("setMemory", void.class, long.class, long.class, byte.class);
  private static final MethodHandle COPY =
      unsafe(
          "copyMemory", void.class, Object.class, long.class, Object.class, long.class, long.class);
  private static final MethodHandle ARRAY_BASE = unsafe("arrayBaseOffset", int.class, Class.class);
  private static final MethodHandle PUT_LONG =
      unsafe("putLong", void.class, Object.class, long.class, long.class);
  private static final MethodHandle PUT_INT =
      unsafe("putInt", void.class, Object.class, long.class, int.class);
  private static final long BUFFER_ADDRESS = bufferField("address");
  private static final long BUFFER_CAPACITY = bufferField("capacity");

  /**
   * The most bytes in one bulk operation, since the JVM cannot pause for a garbage collection
   * inside one.
   */
  private static final long BULK_BYTES = 1 << 20;

  private OffHeap() {}

  /** Returns 0 if the system refuses. */
  public static long allocate(long bytes) {
    try {
      return (long) ALLOCATE.invokeExact(bytes);
    } catch (OutOfMemoryError e) {
      return 0;
    } catch (Throwable e) {
      throw unexpected(e);
    }
  }

  public static void free(long address) {
    try {
      FREE.invokeExact(address);
    } catch (Throwable e) {
      throw unexpected(e);
    }
  }

  public static void zero(long address, long bytes) {
    try {
      for (long done = 0; done < bytes; done += BULK_BYTES) {
        SET.invokeExact(address + done, Math.min(BULK_BYTES, bytes - done), (byte) 0);
      }
    } catch (Throwable e) {
      throw unexpected(e);
    }
  }

  public static void copy(long to, long from, long bytes) {
    move(null, to, null, from, bytes);
  }

  /** Copies out of a primitive array, from {@code offset} bytes into it. */
  public static void fromArray(long to, Object array, long offset, long bytes) {
    move(null, to, array, offset, bytes);
  }

  /** Copies into a primitive array, from {@code offset} bytes into it. */
  public static void toArray(Object array, long offset, long from, long bytes) {
    move(array, offset, null, from, bytes);
  }

  public static long readLong(long address) {
    long[] value = new long[1];
    toArray(value, 0, address, Long.BYTES);
    return value[0];
  }

  /**
   * A reusable {@link ByteBuffer} over any host memory, in native byte order, for sockets and
   * loops. Not thread safe.
   */
  public static final class BufferView {
    // A duplicate has no cleaner of its own, so nothing ever frees what it points at.
    private final ByteBuffer buffer =
        ByteBuffer.allocateDirect(1).duplicate().order(ByteOrder.nativeOrder());

    /** Returns a buffer over the memory, valid until the next call. */
    public ByteBuffer over(long address, int bytes) {
      try {
        PUT_LONG.invokeExact((Object) buffer, BUFFER_ADDRESS, address);
        PUT_INT.invokeExact((Object) buffer, BUFFER_CAPACITY, bytes);
      } catch (Throwable e) {
        throw unexpected(e);
      }
      return buffer.clear();
    }
  }

  private static void move(
      @Nullable Object toArray, long to, @Nullable Object fromArray, long from, long bytes) {
    try {
      long target = toArray == null ? to : to + (int) ARRAY_BASE.invokeExact(toArray.getClass());
      long source =
          fromArray == null ? from : from + (int) ARRAY_BASE.invokeExact(fromArray.getClass());
      for (long done = 0; done < bytes; done += BULK_BYTES) {
        COPY.invokeExact(
            fromArray, source + done, toArray, target + done, Math.min(BULK_BYTES, bytes - done));
      }
    } catch (Throwable e) {
      throw unexpected(e);
    }
  }

  private static MethodHandle unsafe(String name, Class<?> result, Class<?>... parameters) {
    try {
      Class<?> type = Class.forName("sun.misc.Unsafe");
      Field instance = type.getDeclaredField("theUnsafe");
      instance.setAccessible(true);
      return MethodHandles.lookup()
          .findVirtual(type, name, methodType(result, parameters))
          .bindTo(instance.get(null));
    } catch (ReflectiveOperationException e) {
      throw unexpected(e);
    }
  }

  private static long bufferField(String name) {
    try {
      return (long)
          unsafe("objectFieldOffset", long.class, Field.class)
              .invokeExact(Buffer.class.getDeclaredField(name));
    } catch (Throwable e) {
      throw unexpected(e);
    }
  }

  private static RuntimeException unexpected(Throwable cause) {
    return new IllegalStateException("This JVM refused an off-heap memory access: " + cause, cause);
  }
}
