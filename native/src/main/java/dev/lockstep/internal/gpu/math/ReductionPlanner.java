package dev.lockstep.internal.gpu.math;

import static dev.lockstep.internal.gpu.math.Launch.divideUp;
import static dev.lockstep.internal.gpu.math.Launch.lanesFor;

import dev.lockstep.internal.spi.BackendStream;
import dev.lockstep.internal.spi.DeviceFunction;
import dev.lockstep.internal.spi.DeviceFunction.Extent;
import dev.lockstep.internal.spi.DeviceMath.Plan;
import dev.lockstep.internal.spi.math.Assignment;
import java.util.List;

/**
 * The launches of an expression that has a reduction. Their shapes decide the order of a sum, so
 * they follow from the matrices alone, and not from the GPU.
 */
final class ReductionPlanner {
  private static final int MAX_THREADS = 1024;

  /** These many floats fill the 32 bytes that a GPU reads at once. */
  private static final int SECTOR_LANES = 8;

  /** This many threads read neighbouring outputs' terms together. */
  private static final int ADJACENT_OUTPUTS = 32;

  /** About two for each multiprocessor of the largest GPUs. */
  private static final int ENOUGH_BLOCKS = 256;

  /** A thread takes this many terms in about the time of a second launch. */
  private static final int TERMS_PER_THREAD = 32;

  private static final int ACCUMULATOR_BYTES = 16;

  private final DeviceFunction kernel;
  private final Assignment call;
  private final boolean keepsRows;
  private final boolean keepsColumns;
  private final int outputs;
  private final boolean sharesAlongX;
  private final Extent block;
  private final int blocks;
  private final int slices;

  ReductionPlanner(DeviceFunction kernel, Assignment call) {
    this.kernel = kernel;
    this.call = call;
    this.keepsRows = call.target().rows() > 1;
    this.keepsColumns = call.target().columns() > 1;
    this.outputs = call.target().rows() * call.target().columns();
    this.sharesAlongX = !(call.down() ? keepsRows : keepsColumns);
    long length = (long) call.rows() * call.columns() / outputs;
    int lanes;
    int blockOutputs;
    if (sharesAlongX) {
      // Starting and ending a thread costs as much as about ten terms, so each gets several.
      lanes = Math.max(lanesFor(length / 4, SECTOR_LANES), lanesFor(length / 16, MAX_THREADS));
      blockOutputs = Math.max(1, Launch.THREADS / lanes);
      this.block = new Extent(lanes, blockOutputs, 1);
    } else {
      lanes = lanesFor(length / 4, MAX_THREADS / lanesFor(outputs, ADJACENT_OUTPUTS));
      blockOutputs = Math.max(lanesFor(outputs, ADJACENT_OUTPUTS), Launch.THREADS / lanes);
      this.block = new Extent(blockOutputs, lanes, 1);
    }
    this.blocks = (int) divideUp(outputs, blockOutputs);
    long worthwhile = divideUp(length, (long) lanes * TERMS_PER_THREAD);
    this.slices = (int) Math.max(1, Math.min(worthwhile, ENOUGH_BLOCKS / blocks));
  }

  Plan plan() {
    long scratchBytes = slices == 1 ? 0 : (long) slices * outputs * ACCUMULATOR_BYTES;
    return new Plan(scratchBytes, List.of(this::queue));
  }

  private void queue(BackendStream stream, long scratch) {
    launch(false, scratch).on(stream);
    if (slices > 1) {
      launch(true, scratch).on(stream);
    }
  }

  private Launch launch(boolean combines, long scratch) {
    return new Launch(kernel, new Extent(blocks, combines ? 1 : slices, 1), block)
        .dense(call.target())
        .whole(call.rows(), call.columns())
        .flag(call.down())
        .flag(keepsRows)
        .flag(keepsColumns)
        .flag(sharesAlongX)
        .whole(slices)
        .flag(combines)
        .whole(scratch)
        .whole(call.words());
  }
}
