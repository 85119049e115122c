package dev.lockstep.internal.arithmetic;

import dev.lockstep.DeviceView;
import dev.lockstep.ResidentBlock;
import org.jspecify.annotations.Nullable;

/**
 * A block of rows as {@link TileWriter} lays it out: dense rows one after another, or compressed
 * sparse ones. An address is 0 where there is no such buffer; labels are then 0, and weights 1.
 */
public record Tile(
    ResidentBlock block,
    int rows,
    long values,
    long labels,
    long weights,
    long columns,
    long starts) {
  private static final int VALUES = 0;
  private static final int LABELS = 1;
  private static final int WEIGHTS = 2;
  private static final int COLUMNS = 3;
  private static final int STARTS = 4;

  /** One row. {@code columns} is null if it is dense. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Row(int @Nullable [] columns, double[] values) {}

  public static Tile of(ResidentBlock block, int features) {
    long starts = block.buffer(STARTS).count();
    return new Tile(
        block,
        (int) (starts > 0 ? starts - 1 : block.buffer(VALUES).count() / features),
        address(block, VALUES),
        address(block, LABELS),
        address(block, WEIGHTS),
        address(block, COLUMNS),
        address(block, STARTS));
  }

  boolean isSparse() {
    return starts != 0;
  }

  /** Reads a row from the device. */
  public Row row(int index) {
    DeviceView all = block.buffer(VALUES);
    if (!isSparse()) {
      long features = all.count() / rows;
      return new Row(null, all.view(index * features, features).toDoubleArray());
    }
    int[] range = block.buffer(STARTS).view(index, 2).toIntArray();
    return new Row(
        block.buffer(COLUMNS).view(range[0], range[1] - range[0]).toIntArray(),
        all.view(range[0], range[1] - range[0]).toDoubleArray());
  }

  private static long address(ResidentBlock block, int buffer) {
    DeviceView view = block.buffer(buffer);
    return view.count() == 0 ? 0 : view.address();
  }
}
