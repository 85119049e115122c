package dev.lockstep.internal.ml.train;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;

/**
 * An all-gather of numbered rows, in pieces of a bounded size. Each rank writes its own rows into
 * zeros, so a sum gathers them.
 */
final class RowExchange {
  /** In place of a sparse row's number of entries. */
  private static final int DENSE = -1;

  private RowExchange() {}

  /** A row's number and its entries. It travels as any columns, and then its values. */
  private record Header(long number, int entries) {
    long length(int features) {
      return entries == DENSE ? features : 2L * entries;
    }
  }

  /** Adds the other ranks' rows to this one's. */
  static void complete(FitContext context, NavigableMap<Long, Vector> rows) {
    int size = context.comm().size();
    // By rank, its number of rows. Then the size of its pieces, since devices may differ.
    double[] byRank = new double[2 * size];
    byRank[context.comm().rank()] = rows.size();
    byRank[size + context.comm().rank()] = (double) context.pieceBytes();
    double pieceBytes = Arrays.stream(context.sum(byRank), size, 2 * size).min().orElseThrow();
    List<Header> headers = headers(context, rows, Arrays.copyOf(byRank, size));
    int d = context.features();
    for (int from = 0, to = 0; from < headers.size(); from = to) {
      long length = 0;
      do {
        length += headers.get(to++).length(d);
      } while (to < headers.size()
          && (double) (length + headers.get(to).length(d)) * Double.BYTES <= pieceBytes);
      exchange(context, headers.subList(from, to), Math.toIntExact(length), rows);
    }
  }

  private static List<Header> headers(
      FitContext context, NavigableMap<Long, Vector> own, double[] counts) {
    double[] all = new double[2 * (int) Arrays.stream(counts).sum()];
    int at = 2 * (int) Arrays.stream(counts, 0, context.comm().rank()).sum();
    for (Map.Entry<Long, Vector> row : own.entrySet()) {
      all[at++] = (double) row.getKey();
      all[at++] = row.getValue() instanceof SparseVector sparse ? sparse.numActives() : DENSE;
    }
    double[] known = context.sum(all);
    Header[] headers = new Header[known.length / 2];
    Arrays.setAll(headers, i -> new Header((long) known[2 * i], (int) known[2 * i + 1]));
    return List.of(headers);
  }

  private static void exchange(
      FitContext context, List<Header> headers, int length, NavigableMap<Long, Vector> rows) {
    int d = context.features();
    double[] piece = new double[length];
    int at = 0;
    for (Header header : headers) {
      Vector own = rows.get(header.number);
      if (own != null) {
        write(own, piece, at);
      }
      at += (int) header.length(d);
    }
    double[] all = context.sum(piece);
    at = 0;
    for (Header header : headers) {
      if (!rows.containsKey(header.number)) {
        rows.put(header.number, read(header.entries, d, all, at));
      }
      at += (int) header.length(d);
    }
  }

  private static void write(Vector row, double[] piece, int at) {
    if (row instanceof SparseVector sparse) {
      int entries = sparse.numActives();
      for (int i = 0; i < entries; i++) {
        piece[at + i] = sparse.indices()[i];
      }
      System.arraycopy(sparse.values(), 0, piece, at + entries, entries);
    } else {
      System.arraycopy(row.toArray(), 0, piece, at, row.size());
    }
  }

  private static Vector read(int entries, int features, double[] piece, int at) {
    if (entries == DENSE) {
      return Vectors.dense(Arrays.copyOfRange(piece, at, at + features));
    }
    int[] columns = new int[entries];
    Arrays.setAll(columns, i -> (int) piece[at + i]);
    return Vectors.sparse(
        features, columns, Arrays.copyOfRange(piece, at + entries, at + 2 * entries));
  }
}
