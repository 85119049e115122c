package dev.lockstep.internal.spark.shim.mllib.input;

import dev.lockstep.internal.spark.shim.mllib.plan.Trees;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.hash.Murmur3_x86_32;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Function1;

/**
 * The entries of {@code HashingTF}'s vector for one row after another. It hashes the strings' bytes
 * where they lie. Not thread safe.
 */
public final class TermCounts {
  private static final int SEED = 42;

  /** With fewer features, a wrong hash could pass the trial by chance. */
  private static final int MIN_LENGTH = 64;

  private final VectorSource.Hashed source;
  private int[] indices = {};
  private double[] counts = {};
  private int entries;

  public TermCounts(VectorSource.Hashed source) {
    this.source = source;
  }

  /**
   * Learns the parameters of MLlib's function from a trial. It returns nothing if that shows
   * another hash, as a stage that Spark 2 saved has.
   */
  static Optional<VectorSource> sourceOf(Function1<Object, Vector> function) {
    List<String> terms = IntStream.range(0, 24).mapToObj(i -> "aé".repeat(i / 2)).toList();
    SparseVector expected = function.apply(Trees.seq(terms)).toSparse();
    var source =
        new VectorSource.Hashed(
            expected.size(), Arrays.stream(expected.values()).allMatch(count -> count == 1));
    TermCounts trial = new TermCounts(source);
    trial.count(new GenericArrayData(terms.stream().map(UTF8String::fromString).toArray()));
    boolean same =
        Arrays.equals(Arrays.copyOf(trial.indices, trial.entries), expected.indices())
            && Arrays.equals(Arrays.copyOf(trial.counts, trial.entries), expected.values());
    return same && source.length() >= MIN_LENGTH ? Optional.of(source) : Optional.empty();
  }

  /** The field must hold an array of strings. */
  public void count(InternalRow row, Field field) {
    count(row.getArray(field.ordinal));
  }

  public int entries() {
    return entries;
  }

  /** Its first {@link #entries} ascend. */
  public int[] indices() {
    return indices;
  }

  public double[] counts() {
    return counts;
  }

  private void count(ArrayData terms) {
    int size = terms.numElements();
    if (indices.length < size) {
      indices = new int[size];
      counts = new double[size];
    }
    for (int i = 0; i < size; i++) {
      indices[i] =
          Math.floorMod(terms.isNullAt(i) ? SEED : hash(terms.getUTF8String(i)), source.length());
    }
    Arrays.sort(indices, 0, size);
    entries = 0;
    for (int i = 0; i < size; i++) {
      if (entries == 0 || indices[i] != indices[entries - 1]) {
        indices[entries] = indices[i];
        counts[entries++] = 1;
      } else if (!source.binary()) {
        counts[entries - 1]++;
      }
    }
  }

  /** MLlib goes through a Java string, which replaces bytes that are not UTF-8. */
  private static int hash(UTF8String term) {
    UTF8String valid = isAscii(term) ? term : UTF8String.fromString(term.toString());
    return Murmur3_x86_32.hashUnsafeBytes2(
        valid.getBaseObject(), valid.getBaseOffset(), valid.numBytes(), SEED);
  }

  private static boolean isAscii(UTF8String term) {
    int all = 0;
    for (int i = 0; i < term.numBytes(); i++) {
      all |= Platform.getByte(term.getBaseObject(), term.getBaseOffset() + i);
    }
    return all >= 0;
  }
}
