package dev.lockstep.internal.rank;

import dev.lockstep.ElementType;
import java.util.List;

/**
 * A block of resident data, in one allocation.
 *
 * @param spilled whether the address is one of host memory
 * @param buffers with their offsets for addresses
 */
record StoredBlock(int partition, long address, long bytes, boolean spilled, List<Block> buffers) {
  private static final int ALIGNMENT = 64;

  static long align(long bytes) {
    return (bytes + ALIGNMENT - 1) & -ALIGNMENT;
  }

  Block whole() {
    return new Block(address, ElementType.INT8, bytes);
  }
}
