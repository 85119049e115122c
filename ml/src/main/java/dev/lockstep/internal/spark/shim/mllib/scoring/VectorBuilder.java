package dev.lockstep.internal.spark.shim.mllib.scoring;

import dev.lockstep.internal.ml.features.FeatureFormat;
import dev.lockstep.internal.ml.features.FeatureReader;
import dev.lockstep.internal.spark.shim.mllib.input.Field;
import dev.lockstep.internal.spark.shim.mllib.input.VectorCell;
import org.apache.spark.ml.linalg.VectorUDT;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Makes the vector that one of MLlib's functions would, from a struct of its inputs. Like a scan's
 * value, it is valid until the next row. Not thread safe: each task has a copy.
 */
final class VectorBuilder implements CellFunction {
  private static final long serialVersionUID = 1;
  private static final VectorUDT VECTORS = new VectorUDT();

  private final FeatureFormat format;
  private transient @Nullable FeatureReader reader;
  private transient @Nullable VectorCell result;

  VectorBuilder(FeatureFormat format) {
    this.format = format;
  }

  @Override
  public String name() {
    return "lockstep_vector";
  }

  @Override
  public DataType type() {
    return VECTORS;
  }

  @Override
  public @Nullable Object apply(@Nullable Object cell, DataType cellType) {
    if (reader == null || result == null) {
      reader = format.reader(Field.allOf((StructType) cellType));
      result = new VectorCell();
    }
    if (cell == null || !reader.read((InternalRow) cell)) {
      return null;
    }
    return reader.isSparse()
        ? result.sparse(reader.length(), reader.entries(), reader::copyIndices, reader::copyValues)
        : result.dense(reader.length(), reader::copyValues);
  }
}
