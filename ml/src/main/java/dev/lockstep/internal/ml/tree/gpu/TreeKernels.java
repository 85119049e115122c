package dev.lockstep.internal.ml.tree.gpu;

import dev.lockstep.Device;
import dev.lockstep.Kernel;
import dev.lockstep.internal.ml.ops.Passes;
import dev.lockstep.internal.ml.ops.gpu.KernelSources;
import dev.lockstep.internal.ml.score.DeviceTrees;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** The kernels of {@code trees.cu}, for bins of one size. */
public final class TreeKernels {
  private static final String SOURCE = KernelSources.read(TreeKernels.class, "trees.cu");

  /** Gains and margins must round as they do in Java. */
  private static final String UNFUSED = "--fmad=false";

  private final Device device;
  private final int binBytes;
  private final Map<String, Kernel> compiled = new HashMap<>();

  TreeKernels(Device device, int binBytes) {
    this.device = device;
    this.binBytes = binBytes;
  }

  /** Has a loader's device compile those that a fit will need, in the order of their use. */
  public static void precompile(Passes passes, boolean boosted) {
    Stream.concat(
            Stream.of(
                "binRows",
                "listRows",
                "countRows",
                "searchSlots",
                "chooseSplits",
                "moveRows",
                "largestValue",
                "subtractBins"),
            boosted ? Stream.of("addTree", "sumLosses") : Stream.empty())
        .forEach(name -> passes.kernel(SOURCE, instance(name, 1), UNFUSED));
    // Most fits are followed by a transform.
    passes.kernel(DeviceTrees.SOURCE, DeviceTrees.KERNEL);
  }

  Kernel named(String name) {
    return compiled.computeIfAbsent(
        name, unused -> device.compile(SOURCE, instance(name, binBytes), UNFUSED));
  }

  private static String instance(String name, int binBytes) {
    return name + (binBytes == 1 ? "<Narrow>" : "<Wide>");
  }
}
