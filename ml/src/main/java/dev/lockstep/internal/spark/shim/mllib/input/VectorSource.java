package dev.lockstep.internal.spark.shim.mllib.input;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Row;
import scala.Function1;
import scala.Function2;

/**
 * How a query makes a vector of other columns. Each source but {@link Assembled} reads one of
 * those, and they come in the order of the sources.
 */
public sealed interface VectorSource extends Serializable {
  /** A column of vectors or arrays, as it is. */
  record Stored() implements VectorSource {}

  /** {@code array_to_vector}, which fails on a null. */
  record FromArray() implements VectorSource {}

  /** A number among an assembler's inputs. */
  record Scalar() implements VectorSource {}

  /** A {@code OneHotEncoderModel}'s function of a category, and of the number of its column. */
  record OneHot(Function2<Object, Object, Vector> function, int column) implements VectorSource {}

  /** A {@code HashingTF} of strings. */
  record Hashed(int length, boolean binary) implements VectorSource {}

  /** A {@code VectorAssembler}'s function of a row of the parts, and their names. */
  record Assembled(Function1<Row, Vector> function, List<VectorSource> parts, List<String> names)
      implements VectorSource {}
}
