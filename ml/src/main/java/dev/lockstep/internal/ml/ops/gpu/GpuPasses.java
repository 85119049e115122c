package dev.lockstep.internal.ml.ops.gpu;

import dev.lockstep.BlockSink;
import dev.lockstep.ElementType;
import dev.lockstep.internal.ml.ops.Loss;
import dev.lockstep.internal.ml.ops.Passes;

/** Has a loader's device prepare what {@link GpuRowOps} will need for rows of one form. */
public record GpuPasses(BlockSink sink, int features, boolean sparse, ElementType computeType)
    implements Passes {
  @Override
  public void moments() {
    if (sparse) {
      precompile(KernelNames.SCATTER_MOMENTS, KernelNames.EMPTY_BINS);
    } else {
      precompile(KernelNames.DENSE_MOMENTS, KernelNames.addColumns(ElementType.FLOAT64));
    }
  }

  @Override
  public void gram() {
    precompile(KernelNames.expand(computeType));
    sink.preloadBlas();
  }

  @Override
  public void grams(Loss loss) {
    ElementType real = ElementType.FLOAT64;
    sink.precompile(KernelNames.sourceWith(loss), KernelNames.applyLoss(real, loss));
    precompile(
        sparse ? KernelNames.SPARSE_SCORES : KernelNames.gather(real),
        KernelNames.WEIGH_ROWS,
        KernelNames.addColumns(real));
    sink.preloadBlas();
  }

  @Override
  public void accumulate(Loss loss) {
    ElementType real = sparse ? ElementType.FLOAT64 : computeType;
    boolean fused = KernelNames.fuses(features, sparse, loss);
    sink.precompile(
        KernelNames.sourceWith(loss),
        fused ? KernelNames.fused(real, features, sparse) : KernelNames.applyLoss(real, loss));
    precompile(KernelNames.addColumns(ElementType.FLOAT64), KernelNames.addColumns(real));
    if (real == ElementType.FLOAT32) {
      precompile(KernelNames.TO_FLOATS);
    }
    if (sparse && !fused) {
      precompile(KernelNames.SPARSE_SCORES, KernelNames.SCATTER_SLOPES, KernelNames.EMPTY_BINS);
    } else if (!fused) {
      precompile(KernelNames.gather(real));
      sink.preloadBlas();
    }
  }

  @Override
  public void kernel(String source, String name, String... options) {
    sink.precompile(source, name, options);
  }

  private void precompile(String... names) {
    for (String name : names) {
      sink.precompile(KernelNames.SOURCE, name);
    }
  }
}
