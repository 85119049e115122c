// The kernels that copy a minibatch out of a shard's blocks. They move values as 32-bit words, so
// they serve every type. `sources` has the addresses of a column's buffers, block after block.

typedef unsigned long long Bits;

constexpr int BLOCK_THREADS = 256;
constexpr int ROW_THREADS = 32;
constexpr int ROUNDS = 8;

struct Pick {
  int block;
  int row;
};

struct SparseSource {
  const int *values;
  const int *starts;
  const int *indices;
};

__device__ Bits mix(Bits value) {
  Bits bits = (value + 1) * 0x9e3779b97f4a7c15ULL;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31);
}

__device__ long long threadNumber() { return (long long)blockIdx.x * blockDim.x + threadIdx.x; }

// Chooses the rows of the next batch as BatchOrder does, and counts the step. It runs as one block,
// so that all threads have read the step before it changes.
__global__ void pickRows(long long *step, long long rows, long long count, Bits key, int half,
                         const long long *firstRows, int blocks, int size, Pick *picks,
                         float *weights) {
  long long now = *step;
  long long start = now % count * rows / count;
  long long real = (now % count + 1) * rows / count - start;
  Bits epochKey = mix(key + now / count);
  long long mask = (1LL << half) - 1;
  for (long long slot = threadIdx.x; slot < size; slot += BLOCK_THREADS) {
    long long row = (start + slot) % rows;
    do {
      for (int round = 0; round < ROUNDS; round++) {
        long long low = row & mask;
        row = (low << half) | (((row >> half) ^ mix(epochKey + low * ROUNDS + round)) & mask);
      }
    } while (row >= rows);
    int block = 0;
    for (int above = blocks; above - block > 1;) {
      int middle = block + (above - block) / 2;
      if (firstRows[middle] <= row) {
        block = middle;
      } else {
        above = middle;
      }
    }
    picks[slot] = {block, (int)(row - firstRows[block])};
    weights[slot] = slot < real ? 1 : 0;
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    *step = now + 1;
  }
}

// One thread for each word of the batch.
__global__ void copyDense(const Pick *picks, int size, const int *const *sources,
                          long long rowWords, int *target) {
  long long word = threadNumber();
  if (word < size * rowWords) {
    Pick pick = picks[word / rowWords];
    target[word] = sources[pick.block][pick.row * rowWords + word % rowWords];
  }
}

// Sets where the batch's sparse rows start. It runs as one block, of which each thread adds up a
// run of rows, and then adds the runs before its own.
__global__ void countEntries(const Pick *picks, int size, const SparseSource *sources,
                             int *starts) {
  __shared__ int totals[BLOCK_THREADS];
  long long from = (long long)size * threadIdx.x / BLOCK_THREADS;
  long long to = (long long)size * (threadIdx.x + 1) / BLOCK_THREADS;
  int total = 0;
  for (long long slot = from; slot < to; slot++) {
    const int *range = sources[picks[slot].block].starts + picks[slot].row;
    total += range[1] - range[0];
    starts[slot + 1] = total;
  }
  totals[threadIdx.x] = total;
  __syncthreads();
  int before = 0;
  for (int thread = 0; thread < threadIdx.x; thread++) {
    before += totals[thread];
  }
  for (long long slot = from; slot < to; slot++) {
    starts[slot + 1] += before;
  }
  if (threadIdx.x == 0) {
    starts[0] = 0;
  }
}

// ROW_THREADS threads take each row of the batch.
__global__ void copySparse(const Pick *picks, int size, const SparseSource *sources, int words,
                           int *values, const int *starts, int *indices) {
  long long slot = threadNumber() / ROW_THREADS;
  if (slot >= size) {
    return;
  }
  SparseSource source = sources[picks[slot].block];
  long long from = source.starts[picks[slot].row];
  long long to = starts[slot];
  int length = starts[slot + 1] - starts[slot];
  for (int entry = threadIdx.x % ROW_THREADS; entry < length; entry += ROW_THREADS) {
    indices[to + entry] = source.indices[from + entry];
    for (int word = 0; word < words; word++) {
      values[(to + entry) * words + word] = source.values[(from + entry) * words + word];
    }
  }
}
