package dev.lockstep.internal.ml.factors;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.DeviceView;
import dev.lockstep.ElementType;
import dev.lockstep.Kernel;
import dev.lockstep.Work;
import dev.lockstep.internal.ml.score.Product;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@link HeapPairScores} on a GPU. */
public final class DevicePairScores implements Product {
  public static final String KERNEL = "scorePairs";

  /** A thread takes a pair. It finds an id as {@link IdTable} does. */
  public static final String SOURCE =
      """
      __device__ const float *factorsOf(double id, const long long *slots, int mask,
                                        const float *values, int rank) {
        if (id != (int)id) return nullptr;
        int at = (long long)id * 0x9E3779B97F4A7C15ULL >> (32 + __clz(mask));
        while (slots[at] != 0 && slots[at] >> 32 != (int)id) at = (at + 1) & mask;
        return slots[at] == 0 ? nullptr : values + ((int)slots[at] - 1) * rank;
      }

      __global__ void scorePairs(const double *pairs, int count, int rank,
                                 const long long *userSlots, int userMask, const float *users,
                                 const long long *itemSlots, int itemMask, const float *items,
                                 double *products) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i >= count) return;
        const float *user = factorsOf(pairs[2 * i], userSlots, userMask, users, rank);
        const float *item = factorsOf(pairs[2 * i + 1], itemSlots, itemMask, items, rank);
        double even = user && item ? 0 : __longlong_as_double(0x7ff8000000000000LL), odd = 0;
      #pragma unroll 8
        for (int j = 0; user && item && j < rank; j += 2) {
          even += (double)user[j] * item[j];
          odd += j + 1 < rank ? (double)user[j + 1] * item[j + 1] : 0;
        }
        products[i] = even + odd;
      }
      """;

  private final Device device;
  private final int rank;
  private final Kernel kernel;
  private final List<DeviceBuffer> arrays;

  /** The pairs and their products. It is kept, since the tasks of a GPU take turns to allocate. */
  private @Nullable DeviceBuffer batch;

  public DevicePairScores(Device device, IdFactors users, IdFactors items) {
    this.device = device;
    this.rank = users.rank();
    this.kernel = device.compile(SOURCE, KERNEL);
    this.arrays =
        List.of(
            device.upload(users.places().slots()),
            device.upload(users.values()),
            device.upload(items.places().slots()),
            device.upload(items.values()));
  }

  @Override
  public void multiply(double[] rows, int count, double[] products) {
    if (batch == null || batch.count() != rows.length + products.length) {
      closeBatch();
      batch = device.allocate(ElementType.FLOAT64, (long) rows.length + products.length);
    }
    DeviceView input = batch.view(0, rows.length);
    DeviceView output = batch.view(rows.length, products.length);
    input.copyFrom(rows);
    List<Object> arguments = new ArrayList<>(List.of(input, count, rank));
    for (int side = 0; side < arrays.size(); side += 2) {
      arguments.addAll(
          List.of(arrays.get(side), (int) arrays.get(side).count() - 1, arrays.get(side + 1)));
    }
    arguments.add(output);
    Work unused = kernel.threads(count).launch(arguments.toArray());
    output.copyTo(products);
  }

  @Override
  public void close() {
    closeBatch();
    arrays.forEach(DeviceBuffer::close);
  }

  private void closeBatch() {
    if (batch != null) {
      batch.close();
      batch = null;
    }
  }
}
