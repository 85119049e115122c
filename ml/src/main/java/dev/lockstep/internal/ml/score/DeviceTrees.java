package dev.lockstep.internal.ml.score;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.ElementType;
import dev.lockstep.Kernel;
import dev.lockstep.Work;
import java.util.ArrayList;
import java.util.List;

/** {@link FlatTrees} on a GPU. It adds the leaves in the same order, and so gives the same bits. */
public final class DeviceTrees implements Product {
  public static final String KERNEL = "sumLeaves";

  /** A warp takes a row. Each lane walks one tree, and then each sums one output. */
  public static final String SOURCE =
      """
      __global__ void sumLeaves(const double *rows, int count, int features, int trees, int outputs,
                                bool hasSets, const int *roots, const int2 *links,
                                const double *thresholds, const int *setOf, const int *sets,
                                const double *values, double *sums) {
        constexpr int WARP = LOCKSTEP_WARP_SIZE;
        const long long row = (blockIdx.x * blockDim.x + threadIdx.x) / WARP;
        const int lane = threadIdx.x % WARP;
        if (row >= count) return;
        for (int first = 0; first < trees; first += WARP) {
          int node = roots[min(first + lane, trees - 1)];
          int2 link = links[node];
          while (link.x >= 0) {
            const double value = rows[row * features + link.x];
            bool left = value <= thresholds[node];
            if (hasSets && setOf[node] >= 0) {
              const int *set = sets + setOf[node], category = (int)value;
              left = category == value && category >= 0 && category < set[0]
                         ? set[2 + category / 32] >> (category % 32) & 1
                         : set[1];
            }
            node = link.y + !left;
            link = links[node];
          }
          for (int base = 0; base < outputs; base += WARP) {
            const int output = min(base + lane, outputs - 1);
            double sum = sums[row * outputs + output];
            for (int tree = 0; tree < min(WARP, trees - first); tree++) {
              const long long leaf = __shfl_sync(LOCKSTEP_WARP_MASK, link.y, tree);
              sum += values[leaf * outputs + output];
            }
            __syncwarp();
            if (base + lane < outputs) sums[row * outputs + output] = sum;
            __syncwarp();
          }
        }
      }
      """;

  private final Device device;
  private final FlatTrees trees;
  private final Kernel kernel;
  private final List<DeviceBuffer> arrays;

  DeviceTrees(Device device, FlatTrees trees) {
    this.device = device;
    this.trees = trees;
    this.kernel = device.compile(SOURCE, KERNEL);
    this.arrays =
        List.of(
            device.upload(trees.roots()),
            device.upload(trees.links()),
            device.upload(trees.thresholds()),
            device.upload(trees.setOf()),
            device.upload(trees.sets()),
            device.upload(trees.values()));
  }

  @Override
  public void multiply(double[] rows, int count, double[] sums) {
    try (DeviceBuffer input = device.upload(rows);
        DeviceBuffer output = device.allocate(ElementType.FLOAT64, sums.length)) {
      List<Object> arguments =
          new ArrayList<>(
              List.of(
                  input,
                  count,
                  trees.features(),
                  trees.roots().length,
                  trees.outputs(),
                  trees.sets().length > 0));
      arguments.addAll(arrays);
      arguments.add(output);
      Work unused = kernel.threads((long) device.warpSize() * count).launch(arguments.toArray());
      output.copyTo(sums);
    }
  }

  @Override
  public void close() {
    arrays.forEach(DeviceBuffer::close);
  }
}
