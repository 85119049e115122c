package dev.lockstep.barrier;

import static java.util.Objects.requireNonNull;

import dev.lockstep.ElementType;
import dev.lockstep.Experimental;
import dev.lockstep.internal.spark.columns.ColumnRequest;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The columns that {@link LockstepJob#loadColumns} loads, and in which form. It is immutable.
 *
 * <pre>{@code
 * Columns.of(FLOAT32, "features", "label").and("id").withState("residual", FLOAT32, 1)
 * }</pre>
 *
 * <p>A column of numbers becomes a matrix with one column, and one of arrays or ML vectors a matrix
 * with a column for each element. Vectors stay sparse if they have more than 1,024 elements, and a
 * partition starts with a sparse one. All else is dense.
 */
@Experimental
public final class Columns {
  private static final Columns NONE = new Columns(List.of());

  private final List<ColumnRequest> requests;

  private Columns(List<ColumnRequest> requests) {
    this.requests = requests;
  }

  /**
   * Returns columns that keep their own types: INT64 for longs, INT32 for smaller integers and
   * booleans, FLOAT32 for floats, and FLOAT64 for doubles and vectors. Decimals become INT64 if
   * they are whole and have at most 18 digits, and otherwise FLOAT64.
   */
  public static Columns of(String... names) {
    return NONE.and(names);
  }

  /**
   * Returns columns that are converted to a type. FLOAT32 and FLOAT64 round to the nearest. INT32
   * and INT64 refuse a value that they cannot hold exactly.
   */
  public static Columns of(ElementType type, String... names) {
    return NONE.and(type, names);
  }

  /** Returns these columns, and others that keep their own types. */
  public Columns and(String... names) {
    return plus(Stream.of(names).map(name -> ColumnRequest.of(name, null)));
  }

  /** Returns these columns, and others that are converted to a type. */
  public Columns and(ElementType type, String... names) {
    requireNonNull(type, "The element type is null.");
    return plus(Stream.of(names).map(name -> ColumnRequest.of(name, type)));
  }

  /**
   * Returns these columns, and one of zeros that the DataFrame does not have, for runs to write. It
   * lies in the same blocks as the others, so it moves and spills with its rows.
   *
   * @param width the number of elements for each row
   */
  public Columns withState(String name, ElementType type, int width) {
    return plus(Stream.of(ColumnRequest.ofState(name, type, width)));
  }

  /** Returns these columns with one of them dense, whatever its rows are. */
  public Columns dense(String name) {
    return new Columns(ColumnRequest.withFormat(requests, name, ColumnRequest.Format.DENSE));
  }

  /** Returns these columns with one of them sparse, whatever its rows are. */
  public Columns sparse(String name) {
    return new Columns(ColumnRequest.withFormat(requests, name, ColumnRequest.Format.SPARSE));
  }

  List<ColumnRequest> requests() {
    return requests;
  }

  private Columns plus(Stream<ColumnRequest> more) {
    List<ColumnRequest> all = Stream.concat(requests.stream(), more).toList();
    Set<String> names = new HashSet<>();
    for (ColumnRequest request : all) {
      if (!names.add(request.name())) {
        throw new IllegalArgumentException(
            "The column '%s' is named twice. Name it once, or copy it with withColumn()."
                .formatted(request.name()));
      }
    }
    return new Columns(all);
  }
}
