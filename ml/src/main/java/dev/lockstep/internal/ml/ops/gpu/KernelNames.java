package dev.lockstep.internal.ml.ops.gpu;

import static java.util.Objects.requireNonNull;

import dev.lockstep.internal.ml.ops.Loss;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;

/** The source in {@code kernels.cu}, and the names of its kernels' instances. */
final class KernelNames {
  static final String SOURCE = read();

  static final String ADD_COLUMNS = "addColumns<0>";
  static final String DENSE_MOMENTS = "denseMoments<0>";
  static final String EMPTY_BINS = "emptyBins<0>";
  static final String EXPAND = "expand<0>";
  static final String GATHER = "gather<0>";
  static final String SCATTER_MOMENTS = "scatter<true>";
  static final String SCATTER_SLOPES = "scatter<false>";
  static final String SPARSE_SCORES = "sparseScores<0>";

  /** The most features that the threads of one thread block can hold a row of. */
  private static final int MAX_FUSED_FEATURES = 8192;

  private static final int FEATURES_PER_THREAD = 16;

  private KernelNames() {}

  /** Returns the source for the kernels that call a loss. */
  static String sourceWith(Loss loss) {
    return SOURCE + "LOSS {\n" + loss.code() + "}\n";
  }

  static String applyLoss(Loss loss) {
    return "applyLoss<" + (loss.shape() == Loss.Shape.POINTWISE) + ">";
  }

  /** Returns whether one kernel does all of a pass over dense rows. */
  static boolean fuses(int features, Loss loss) {
    return features <= MAX_FUSED_FEATURES && loss.shape() == Loss.Shape.POINTWISE;
  }

  static String fused(int features) {
    int threads = fusedThreads(features);
    return "fused<" + threads + ", " + ((features - 1) / threads + 1) + ">";
  }

  /** Returns the threads that share a row. */
  static int fusedThreads(int features) {
    int threads = 1;
    while (threads * FEATURES_PER_THREAD < features || threads < Math.min(32, features / 2)) {
      threads *= 2;
    }
    return threads;
  }

  private static String read() {
    try (InputStream in = KernelNames.class.getResourceAsStream("kernels.cu")) {
      return new String(
          requireNonNull(in, "The jar lacks kernels.cu.").readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
