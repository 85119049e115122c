package dev.lockstep.internal.cuda.javacpp;

import org.bytedeco.javacpp.LongPointer;
import org.bytedeco.javacpp.PointerPointer;

/**
 * An array of 64-bit values in native memory, with a table of pointers to them. CUDA takes kernel
 * arguments and pointer attributes in this {@code void **} form.
 */
final class PointerTable implements AutoCloseable {
  private final LongPointer memory;
  private final int count;

  /** A narrower value is in the low bytes of its word, which come first on x86-64. */
  PointerTable(long[] values) {
    count = values.length;
    memory = new LongPointer(2L * count + 1).put(values, 0, count);
    for (int i = 0; i < count; i++) {
      memory.put((long) count + i, memory.address() + (long) i * Long.BYTES);
    }
  }

  PointerPointer<?> pointers() {
    return new PointerPointer<>(new RawPointer(memory.address() + (long) count * Long.BYTES));
  }

  void read(long[] values) {
    memory.get(values, 0, count);
  }

  @Override
  public void close() {
    memory.close();
  }
}
