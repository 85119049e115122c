package dev.lockstep.internal.spark;

import dev.lockstep.BlockSink;
import java.io.Serializable;
import java.util.Iterator;

/** A loader that also tells the driver something small about its partition. */
public interface PartitionLoader<T, S extends Serializable> extends Serializable {
  S load(Iterator<T> rows, BlockSink sink) throws Exception;
}
