package dev.lockstep.internal.ml.ops.gpu;

import dev.lockstep.BlockSink;
import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.ops.Passes;

/** Has a loader's device prepare what {@link GpuRowOps} will need for rows of one form. */
public record GpuPasses(BlockSink sink, int features, boolean sparse) implements Passes {
  @Override
  public void moments() {
    if (sparse) {
      precompile(KernelNames.SCATTER_MOMENTS, KernelNames.EMPTY_BINS);
    } else {
      precompile(KernelNames.DENSE_MOMENTS, KernelNames.ADD_COLUMNS);
    }
  }

  @Override
  public void gram() {
    precompile(KernelNames.EXPAND);
    sink.preloadBlas();
  }

  @Override
  public void accumulate(Loss loss) {
    boolean fused = !sparse && KernelNames.fuses(features, loss);
    sink.precompile(
        KernelNames.sourceWith(loss),
        fused ? KernelNames.fused(features) : KernelNames.applyLoss(loss));
    precompile(KernelNames.ADD_COLUMNS);
    if (sparse) {
      precompile(KernelNames.SPARSE_SCORES, KernelNames.SCATTER_SLOPES, KernelNames.EMPTY_BINS);
    } else if (!fused) {
      precompile(KernelNames.GATHER);
      sink.preloadBlas();
    }
  }

  private void precompile(String... names) {
    for (String name : names) {
      sink.precompile(KernelNames.SOURCE, name);
    }
  }
}
