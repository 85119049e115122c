package dev.lockstep.internal.util;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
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
  private static final MethodHandle GET_INT = unsafe("getInt", int.class, long.class);
  private static final MethodHandle PUT_INT = unsafe("putInt", void.class, long.class, int.class);
  private static final MethodHandle GET_LONG = unsafe("getLong", long.class, long.class);
  private static final MethodHandle PUT_LONG =
      unsafe("putLong", void.class, long.class, long.class);
  private static final MethodHandle GET_FLOAT = unsafe("getFloat", float.class, long.class);
  private static final MethodHandle PUT_FLOAT =
      unsafe("putFloat", void.class, long.class, float.class);
  private static final MethodHandle GET_DOUBLE = unsafe("getDouble", double.class, long.class);
  private static final MethodHandle PUT_DOUBLE =
      unsafe("putDouble", void.class, long.class, double.class);
  private static final MethodHandle PUT_LONG_FIELD =
      unsafe("putLong", void.class, Object.class, long.class, long.class);
  private static final MethodHandle PUT_INT_FIELD =
      unsafe("putInt", void.class, Object.class, long.class, int.class);
  private static final MethodHandle GET_LONG_FIELD =
      unsafe("getLong", long.class, Object.class, long.class);
  private static final MethodHandle CLEAN = unsafe("invokeCleaner", void.class, ByteBuffer.class);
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

  public static int getInt(long address) {
    try {
      return (int) GET_INT.invokeExact(address);
    } catch (Throwable e) {
      throw unexpected(e);
    }
  }

  public static void putInt(long address, int value) {
    try {
      PUT_INT.invokeExact(address, value);
    } catch (Throwable e) {
      throw unexpected(e);
    }
  }

  public static long getLong(long address) {
    try {
      return (long) GET_LONG.invokeExact(address);
    } catch (Throwable e) {
      throw unexpected(e);
    }
  }

  public static void putLong(long address, long value) {
    try {
      PUT_LONG.invokeExact(address, value);
    } catch (Throwable e) {
      throw unexpected(e);
    }
  }

  public static float getFloat(long address) {
    try {
      return (float) GET_FLOAT.invokeExact(address);
    } catch (Throwable e) {
      throw unexpected(e);
    }
  }

  public static void putFloat(long address, float value) {
    try {
      PUT_FLOAT.invokeExact(address, value);
    } catch (Throwable e) {
      throw unexpected(e);
    }
  }

  public static double getDouble(long address) {
    try {
      return (double) GET_DOUBLE.invokeExact(address);
    } catch (Throwable e) {
      throw unexpected(e);
    }
  }

  public static void putDouble(long address, double value) {
    try {
      PUT_DOUBLE.invokeExact(address, value);
    } catch (Throwable e) {
      throw unexpected(e);
    }
  }

  public static long addressOf(MappedByteBuffer buffer) {
    try {
      return (long) GET_LONG_FIELD.invokeExact((Object) buffer, BUFFER_ADDRESS);
    } catch (Throwable e) {
      throw unexpected(e);
    }
  }

  /** Unmaps a file now, and not when its buffer is collected. */
  public static void unmap(MappedByteBuffer buffer) {
    try {
      CLEAN.invokeExact((ByteBuffer) buffer);
    } catch (Throwable e) {
      throw unexpected(e);
    }
  }

  /** Leaves a buffer with no elements for good, so that it cannot reach memory that is freed. */
  public static void empty(Buffer buffer) {
    try {
      PUT_INT_FIELD.invokeExact((Object) buffer, BUFFER_CAPACITY, 0);
    } catch (Throwable e) {
      throw unexpected(e);
    }
    buffer.clear();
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
        PUT_LONG_FIELD.invokeExact((Object) buffer, BUFFER_ADDRESS, address);
        PUT_INT_FIELD.invokeExact((Object) buffer, BUFFER_CAPACITY, bytes);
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
