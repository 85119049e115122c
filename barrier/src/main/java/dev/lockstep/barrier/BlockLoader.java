package dev.lockstep.barrier;

import dev.lockstep.BlockSink;
import java.io.Serializable;
import java.util.Iterator;

/** Turns one partition's rows into blocks of resident data, in an ordinary task. */
@FunctionalInterface
public interface BlockLoader<T> extends Serializable {
  /**
   * Reads the rows and adds blocks. It may run more than once for a partition, and only one run's
   * blocks count. An {@link IllegalArgumentException} ends the job; Spark retries any other.
   */
  void load(Iterator<T> rows, BlockSink sink) throws Exception;
}
