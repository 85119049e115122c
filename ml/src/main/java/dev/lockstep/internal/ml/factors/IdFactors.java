package dev.lockstep.internal.ml.factors;

/**
 * The factors of users or of items.
 *
 * @param places of the ids, counted from 1
 * @param values by place
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record IdFactors(int rank, IdTable places, float[] values) {
  /**
   * Returns where an id's factors start, or a negative number for any value that is no known id.
   */
  int start(double id) {
    return id == (int) id ? (places.get((int) id) - 1) * rank : -1;
  }
}
