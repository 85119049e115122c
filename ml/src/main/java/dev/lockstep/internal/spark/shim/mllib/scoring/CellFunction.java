package dev.lockstep.internal.spark.shim.mllib.scoring;

import java.io.Serializable;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * A function of one of Catalyst's values, which generated code calls. Its result depends only on
 * that value and on its serialised fields.
 */
public interface CellFunction extends Serializable {
  /** Returns what a plan's text calls it. */
  String name();

  /** Returns the type of the result: a vector or a number. */
  DataType type();

  @Nullable Object apply(@Nullable Object cell, DataType cellType);
}
