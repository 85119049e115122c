package dev.lockstep.internal.ml.factors;

import java.math.BigDecimal;
import java.util.Arrays;

/**
 * A map from ids to positive numbers, in one array, which needs no registration with Kryo. Not
 * thread safe while it changes.
 */
public final class IdTable {
  /** An id in the high half and its number in the low one, or 0. At most half are used. */
  private long[] slots;

  private int size;

  public IdTable() {
    this(new long[16]);
  }

  /** Wraps another's {@link #slots}, for reading. */
  public IdTable(long[] slots) {
    this.slots = slots;
  }

  /** Returns a table of each id's place, counted from 1. */
  public static IdTable ofPlaces(int[] ids) {
    IdTable table = new IdTable();
    for (int place = 0; place < ids.length; place++) {
      if (table.get(ids[place]) == 0) {
        table.add(ids[place], place + 1);
      }
    }
    return table;
  }

  /** Returns a value of this column as an id, or refuses it. */
  public static int checkedId(double value, String column) {
    if (value != (int) value) {
      throw new IllegalArgumentException(
          "Column '%s' has the id %s, but ALS needs whole numbers that fit an int. Number the ids with StringIndexer."
              .formatted(
                  column,
                  Double.isFinite(value) ? BigDecimal.valueOf(value).toPlainString() : value));
    }
    return (int) value;
  }

  public static int idOf(long entry) {
    return (int) (entry >> Integer.SIZE);
  }

  /** Returns 0 for an id that it lacks. */
  public int get(int id) {
    return (int) slots[find(id)];
  }

  public void add(int id, int number) {
    int at = find(id);
    size += slots[at] == 0 ? 1 : 0;
    slots[at] = ((long) id << Integer.SIZE) | Math.addExact((int) slots[at], number);
    if (size > slots.length / 2) {
      long[] entries = slots;
      slots = new long[Math.multiplyExact(2, entries.length)];
      for (long entry : entries) {
        if (entry != 0) {
          slots[find(idOf(entry))] = entry;
        }
      }
    }
  }

  public int size() {
    return size;
  }

  public long[] slots() {
    return slots;
  }

  /** Returns the used slots, by ascending id. */
  public long[] entries() {
    long[] entries = Arrays.stream(slots).filter(entry -> entry != 0).toArray();
    Arrays.sort(entries);
    return entries;
  }

  private int find(int id) {
    int mask = slots.length - 1;
    // The high bits of this product spread ids that are evenly spaced.
    int at = (int) ((id * 0x9E3779B97F4A7C15L) >>> Long.numberOfLeadingZeros(mask));
    while (slots[at] != 0 && idOf(slots[at]) != id) {
      at = (at + 1) & mask;
    }
    return at;
  }
}
