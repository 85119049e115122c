package dev.lockstep.internal.ml.data;

import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.ResidentBlock;

/**
 * A resident block of rows, as {@link TileWriter} lays it out: dense rows one after another, or
 * compressed sparse ones. An address is 0 where there is no such buffer; labels are then 0, and
 * weights 1.
 *
 * @param floats whether the values are floats, and not doubles
 */
public record Tile(
    ResidentBlock block,
    int rows,
    boolean floats,
    long values,
    long labels,
    long weights,
    long columns,
    long starts) {
  static final int VALUES = 0;
  private static final int LABELS = 1;
  private static final int WEIGHTS = 2;
  static final int COLUMNS = 3;
  static final int STARTS = 4;
  private static final int FIRST_ROW = 5;

  public static Tile of(ResidentBlock block, int features) {
    long starts = block.buffer(STARTS).count();
    return new Tile(
        block,
        (int) (starts > 0 ? starts - 1 : block.buffer(VALUES).count() / features),
        block.buffer(VALUES).type() == ElementType.FLOAT32,
        address(block, VALUES),
        address(block, LABELS),
        address(block, WEIGHTS),
        address(block, COLUMNS),
        address(block, STARTS));
  }

  public boolean isSparse() {
    return starts != 0;
  }

  /** Reads the weights from the device, if it has any. */
  public double[] readWeights() {
    return block.buffer(WEIGHTS).toDoubleArray();
  }

  /** Reads from the device how many rows of its partition come before it. */
  long readFirstRow() {
    return block.buffer(FIRST_ROW).toLongArray()[0];
  }

  private static long address(ResidentBlock block, int buffer) {
    DeviceView view = block.buffer(buffer);
    return view.count() == 0 ? 0 : view.address();
  }
}
