package dev.lockstep.internal.gpu.api;

import java.util.List;

/**
 * A kind of GPU.
 *
 * @param name as its compiler takes it, such as sm_90 or gfx942
 * @param warpSize the threads that run together
 * @param maxThreadsAlongX of one launch, in all its blocks
 * @param reducesFloat8 whether its collectives can compute with the 8-bit reals of {@code
 *     ElementType}
 */
public record Architecture(
    String name, int warpSize, long maxThreadsAlongX, boolean reducesFloat8) {
  /**
   * Returns the options that define what {@code Device.compile} promises a kernel.
   *
   * @param suffix that makes a literal of the type in which this vendor's warp functions take lanes
   */
  public List<String> warpOptions(String suffix) {
    return List.of(
        "-DLOCKSTEP_WARP_SIZE=" + warpSize,
        "-DLOCKSTEP_WARP_MASK=0x" + "f".repeat(warpSize / 4) + suffix);
  }
}
