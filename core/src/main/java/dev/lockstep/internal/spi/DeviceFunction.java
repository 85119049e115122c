package dev.lockstep.internal.spi;

import java.util.List;
import java.util.Optional;

/** A loaded kernel, under the rules of {@link DeviceDriver}. */
public interface DeviceFunction {
  /** The size of a grid or of a thread block. */
  record Extent(int x, int y, int z) {
    @Override
    public String toString() {
      return x + " x " + y + " x " + z;
    }
  }

  /** The size of a launch. */
  record Shape(Extent grid, Extent block, int sharedBytes) {}

  /** Returns the size of each parameter, unless the GPU's driver is too old to tell. */
  Optional<List<Integer>> parameterBytes();

  /** Throws {@link IllegalArgumentException} if the device cannot launch it so. */
  void check(Shape shape);

  /** Queues the kernel as one operation. Each argument is in the low bytes of its {@code long}. */
  void launch(BackendStream backendStream, Shape shape, long[] arguments);

  /** Unloads the kernel. No launch may be pending. */
  void unload();
}
