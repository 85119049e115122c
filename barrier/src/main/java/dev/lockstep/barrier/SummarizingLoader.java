package dev.lockstep.barrier;

import dev.lockstep.BlockSink;
import dev.lockstep.Experimental;
import java.io.Serializable;
import java.util.Iterator;

/** A {@link BlockLoader} that also tells the driver something small about its partition. */
@Experimental
@FunctionalInterface
public interface SummarizingLoader<T, S extends Serializable> extends Serializable {
  /** Reads the rows, adds blocks, and returns a summary such as the number of rows. */
  S load(Iterator<T> rows, BlockSink sink) throws Exception;
}
