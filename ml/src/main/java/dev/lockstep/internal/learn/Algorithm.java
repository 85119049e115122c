package dev.lockstep.internal.learn;

import java.io.Serializable;
import java.util.Optional;

/** A fit, as every rank runs it. */
public interface Algorithm<R extends Serializable> extends Serializable {
  /** Returns the heap that it needs for such rows, with this JVM's sizes of arrays. */
  Footprint footprint(Tally tally);

  /** Rank 0 must return the result. The others' are ignored. */
  Optional<R> fit(Table table);
}
