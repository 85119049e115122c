package dev.lockstep.internal.learn;

import java.io.Serializable;

/** A fit, as every rank runs it. Rank 0's result counts. */
public interface Algorithm<R extends Serializable> extends Serializable {
  R fit(Table table);
}
