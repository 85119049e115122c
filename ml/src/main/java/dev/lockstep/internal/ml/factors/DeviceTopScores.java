package dev.lockstep.internal.ml.factors;

import dev.lockstep.Device;
import dev.lockstep.DeviceBuffer;
import dev.lockstep.ElementType;
import dev.lockstep.Kernel;
import dev.lockstep.Work;

/**
 * {@link TopScores} on a GPU: a product, and a kernel that keeps what {@link HeapTopScores} would.
 */
public final class DeviceTopScores implements TopScores {
  public static final String KERNEL = "keepHighest";

  /** A warp reads a row's scores, and its first lane keeps the heap. Few scores ever enter that. */
  public static final String SOURCE =
      """
      struct Entry {
        int place;
        float score;
      };

      __global__ void keepHighest(const float *scores, int rows, int candidates, int wanted,
                                  Entry *best) {
        constexpr int WARP = LOCKSTEP_WARP_SIZE;
        constexpr auto ALL = LOCKSTEP_WARP_MASK;
        const long long row = ((long long)blockIdx.x * blockDim.x + threadIdx.x) / WARP;
        const int lane = threadIdx.x % WARP;
        if (row >= rows) return;
        Entry *heap = best + row * wanted;
        float least = 0;
        for (int first = 0; first < candidates; first += WARP) {
          const float own = scores[row * candidates + min(first + lane, candidates - 1)];
          unsigned long long offers = __ballot_sync(
              ALL, first + lane < candidates && (first < wanted || own > least));
          for (; offers != 0; offers &= offers - 1) {
            const int offerer = __ffsll((long long)offers) - 1;
            const Entry entry{first + offerer, __shfl_sync(ALL, own, offerer)};
            if (lane == 0 && (entry.place < wanted || entry.score > least)) {
              int at = max(0, wanted - 1 - entry.place);
              for (int child = 2 * at + 1; child < wanted; at = child, child = 2 * at + 1) {
                child += child + 1 < wanted && heap[child + 1].score < heap[child].score;
                if (!(heap[child].score < entry.score)) break;
                heap[at] = heap[child];
              }
              heap[at] = entry;
              least = heap[0].score;
            }
            least = __shfl_sync(ALL, least, 0);
          }
        }
      }
      """;

  /** Every task on a GPU holds this many scores at a time. */
  private static final int MAX_SCORES = 1 << 25;

  private final Device device;
  private final int rank;
  private final int wanted;
  private final Kernel kernel;
  private final DeviceBuffer candidates;

  public DeviceTopScores(Device device, float[] candidates, int rank, int wanted) {
    this.device = device;
    this.rank = rank;
    this.wanted = wanted;
    this.kernel = device.compile(SOURCE, KERNEL);
    this.candidates = device.upload(candidates);
  }

  @Override
  public long[] of(float[] factors) {
    int rows = factors.length / rank;
    int all = (int) (candidates.count() / rank);
    int step = Math.max(1, Math.min(rows, MAX_SCORES / all));
    try (DeviceBuffer input = device.upload(factors);
        DeviceBuffer scores = device.allocate(ElementType.FLOAT32, (long) step * all);
        DeviceBuffer best = device.allocate(ElementType.INT64, (long) rows * wanted)) {
      for (int top = 0; top < rows; top += step) {
        int height = Math.min(step, rows - top);
        scores
            .asMatrix(step, all)
            .rows(0, height)
            .gemm(
                input.asMatrix(rows, rank).rows(top, height),
                candidates.asMatrix(all, rank).transpose());
        Work unused =
            kernel
                .threads((long) device.warpSize() * height)
                .launch(
                    scores,
                    height,
                    all,
                    wanted,
                    best.view((long) top * wanted, (long) height * wanted));
      }
      return best.toLongArray();
    }
  }

  @Override
  public void close() {
    candidates.close();
  }
}
