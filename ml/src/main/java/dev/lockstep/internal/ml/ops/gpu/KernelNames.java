package dev.lockstep.internal.ml.ops.gpu;

import dev.lockstep.ElementType;
import dev.lockstep.internal.ml.ops.Loss;

/** The source in {@code kernels.cu}, and the names of its kernels' instances. */
final class KernelNames {
  static final String SOURCE = KernelSources.read(KernelNames.class, "kernels.cu");

  static final String DENSE_MOMENTS = "denseMoments<0>";
  static final String EMPTY_BINS = "emptyBins<0>";
  static final String SCATTER_MOMENTS = "scatter<true>";
  static final String SCATTER_SLOPES = "scatter<false>";
  static final String SPARSE_SCORES = "sparseScores<0>";
  static final String TO_FLOATS = "toFloats<0>";
  static final String WEIGH_ROWS = "weighRows<0>";

  /** The most features that the threads of one thread block can hold a row of. */
  private static final int MAX_FUSED_FEATURES = 8192;

  /** The warps of a thread block of the fused kernel for sparse rows. */
  static final int SPARSE_WARPS = 4;

  /** The sums of that many warps fit into the 48 KiB of shared memory that every GPU allows. */
  private static final int MAX_FUSED_SPARSE_FEATURES = 1533;

  private static final int FEATURES_PER_THREAD = 16;

  private KernelNames() {}

  /** Returns the source for the kernels that call a loss. */
  static String sourceWith(Loss loss) {
    return SOURCE + "LOSS {\n" + loss.code().replace("double", "real") + "}\n";
  }

  static String addColumns(ElementType real) {
    return "addColumns<%s>".formatted(inCuda(real));
  }

  static String expand(ElementType real) {
    return "expand<%s>".formatted(inCuda(real));
  }

  static String gather(ElementType real) {
    return "gather<%s>".formatted(inCuda(real));
  }

  static String applyLoss(ElementType real, Loss loss) {
    return "applyLoss<%s, %b>".formatted(inCuda(real), loss.shape() == Loss.Shape.POINTWISE);
  }

  /** Returns whether one kernel does all of a pass. */
  static boolean fuses(int features, boolean sparse, Loss loss) {
    return features <= (sparse ? MAX_FUSED_SPARSE_FEATURES : MAX_FUSED_FEATURES)
        && loss.shape() == Loss.Shape.POINTWISE;
  }

  static String fused(ElementType real, int features, boolean sparse) {
    int threads = fusedThreads(features);
    return sparse
        ? "fusedSparse<" + SPARSE_WARPS + ">"
        : "fused<" + inCuda(real) + ", " + threads + ", " + ((features - 1) / threads + 1) + ">";
  }

  /** Returns the threads that share a row. */
  static int fusedThreads(int features) {
    int threads = 1;
    while (threads * FEATURES_PER_THREAD < features || threads < Math.min(32, features / 2)) {
      threads *= 2;
    }
    return threads;
  }

  private static String inCuda(ElementType real) {
    return real == ElementType.FLOAT32 ? "float" : "double";
  }
}
