package dev.lockstep.internal.ml.data;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.linalg.Vectors;

/**
 * A copy of some resident rows to the heap. Each download waits for the device, so the rows are
 * first packed there, and many come in one. Not thread safe.
 */
public final class RowDownload {
  private final Device device;
  private final int features;
  private final long pieceBytes;
  private final List<Place> places = new ArrayList<>();

  private record Place(Tile tile, int row) {}

  private interface Slicer<A> {
    A slice(A array, int from, int to);
  }

  /** It takes at most {@code pieceBytes} of the device. */
  public RowDownload(Device device, int features, long pieceBytes) {
    this.device = device;
    this.features = features;
    this.pieceBytes = pieceBytes;
  }

  public void add(Tile tile, int row) {
    places.add(new Place(tile, row));
  }

  /** Returns the rows in the order in which they were added. */
  public List<Vector> read() {
    var ranges =
        ints(places.stream()
                .filter(place -> place.tile.isSparse())
                .map(place -> place.tile.block().buffer(Tile.STARTS).view(place.row, 2))
                .toList())
            .iterator();
    List<DeviceView> values = new ArrayList<>();
    List<DeviceView> columns = new ArrayList<>();
    for (Place place : places) {
      DeviceView all = place.tile.block().buffer(Tile.VALUES);
      if (place.tile.isSparse()) {
        int[] range = ranges.next();
        values.add(all.view(range[0], range[1] - range[0]));
        columns.add(place.tile.block().buffer(Tile.COLUMNS).view(range[0], range[1] - range[0]));
      } else {
        values.add(all.view((long) place.row * features, features));
      }
    }
    var doubles = doubles(ofType(values, ElementType.FLOAT64)).iterator();
    var floats = floats(ofType(values, ElementType.FLOAT32)).iterator();
    var indices = ints(columns).iterator();
    List<Vector> rows = new ArrayList<>();
    for (Place place : places) {
      double[] entries = place.tile.floats() ? widened(floats.next()) : doubles.next();
      rows.add(
          place.tile.isSparse()
              ? Vectors.sparse(features, indices.next(), entries)
              : Vectors.dense(entries));
    }
    return rows;
  }

  private List<int[]> ints(List<DeviceView> views) {
    return download(views, ElementType.INT32, DeviceView::toIntArray, Arrays::copyOfRange);
  }

  private static List<DeviceView> ofType(List<DeviceView> views, ElementType type) {
    return views.stream().filter(view -> view.type() == type).toList();
  }

  private static double[] widened(float[] floats) {
    double[] doubles = new double[floats.length];
    Arrays.setAll(doubles, i -> floats[i]);
    return doubles;
  }

  private List<float[]> floats(List<DeviceView> views) {
    return download(views, ElementType.FLOAT32, DeviceView::toFloatArray, Arrays::copyOfRange);
  }

  private List<double[]> doubles(List<DeviceView> views) {
    return download(views, ElementType.FLOAT64, DeviceView::toDoubleArray, Arrays::copyOfRange);
  }

  private <A> List<A> download(
      List<DeviceView> views, ElementType type, Function<DeviceView, A> read, Slicer<A> slicer) {
    List<A> arrays = new ArrayList<>();
    for (int from = 0, to = 0; from < views.size(); from = to) {
      long count = 0;
      do {
        count += views.get(to++).count();
      } while (to < views.size() && (count + views.get(to).count()) * type.bytes() <= pieceBytes);
      List<DeviceView> piece = views.subList(from, to);
      if (piece.size() == 1) {
        arrays.add(read.apply(piece.get(0)));
        continue;
      }
      A packed = pack(piece, type, count, read);
      int at = 0;
      for (DeviceView view : piece) {
        arrays.add(slicer.slice(packed, at, at + (int) view.count()));
        at += (int) view.count();
      }
    }
    return arrays;
  }

  private <A> A pack(
      List<DeviceView> piece, ElementType type, long count, Function<DeviceView, A> read) {
    try (DeviceBuffer packed = device.allocate(type, count)) {
      long at = 0;
      for (DeviceView view : piece) {
        packed.view(at, view.count()).copyFrom(view);
        at += view.count();
      }
      return read.apply(packed);
    }
  }
}
