package dev.lockstep.internal.nccl;

import org.bytedeco.javacpp.LongPointer;
import org.bytedeco.javacpp.PointerPointer;

/** Values in native memory and a table of pointers to them, as CUDA takes lists of mixed types. */
final class Words implements AutoCloseable {
  private final LongPointer memory;
  private final int count;

  /** A narrower value is in the low bytes of its word, which come first on x86-64. */
  Words(long[] values) {
    count = values.length;
    memory = new LongPointer(2L * count + 1).put(values, 0, count);
    for (int i = 0; i < count; i++) {
      memory.put((long) count + i, memory.address() + (long) i * Long.BYTES);
    }
  }

  PointerPointer<?> pointers() {
    return new PointerPointer<>(new Address(memory.address() + (long) count * Long.BYTES));
  }

  void read(long[] values) {
    memory.get(values, 0, count);
  }

  @Override
  public void close() {
    memory.close();
  }
}
