package dev.lockstep;

import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;

/**
 * The elements of a {@link DeviceView} as NIO buffers, for Java code to work on. On the CPU backend
 * they are the view's own memory. On a GPU they are a copy, which closing writes back.
 *
 * <pre>{@code
 * try (Mapping mapping = view.map()) {
 *   DoubleBuffer values = mapping.doubles();
 *   values.put(0, values.get(0) + 1);
 * }
 * }</pre>
 *
 * <p>While it is open, a call that uses those elements throws, and their memory is not freed.
 * Closing it leaves its buffers with no elements. It cannot do that for slices or duplicates of
 * them, which must not be used afterwards. The end of the task closes it too, and so does giving
 * back borrowed memory, such as a shard's.
 */
@Experimental
public interface Mapping extends AutoCloseable {
  /** Returns the bytes of elements of any type, in native order. */
  ByteBuffer bytes();

  /** Returns {@link ElementType#FLOAT64} elements. */
  DoubleBuffer doubles();

  /** Returns {@link ElementType#FLOAT32} elements. */
  FloatBuffer floats();

  /** Returns 64-bit integers. */
  LongBuffer longs();

  /** Returns 32-bit integers. */
  IntBuffer ints();

  /** Gives the elements back to the device. Closing twice is harmless. */
  @Override
  void close();
}
