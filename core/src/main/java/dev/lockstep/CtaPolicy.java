package dev.lockstep;

/** How much of the GPU NCCL's kernels take. It is the option {@code ctaPolicy}. */
public enum CtaPolicy {
  /** As many thread blocks as give the best speed. */
  DEFAULT,
  /** Fewer thread blocks, which leaves more of the GPU to other kernels. */
  EFFICIENCY,
  /**
   * No thread blocks, where the copy engines can do the work: an {@code allGather} on one host,
   * between buffers from {@link Communicator#allocateWindow}. It needs NCCL 2.28.
   */
  ZERO
}
