// The kernels of GpuRowOps. Every sum has a fixed order or is exact, so the bits repeat.
// All are templates, so that NVRTC compiles only the one that is asked for. `real` is the type in
// which a kernel computes: double, or for dense rows also float.

// For a kernel that calls it, the definition is appended: this head, and the code of a Loss.
#define LOSS template <class real, class LossRow> __device__ __forceinline__ real lossOf(LossRow &row)
LOSS;

constexpr int WARP = LOCKSTEP_WARP_SIZE;
constexpr auto ALL_LANES = LOCKSTEP_WARP_MASK;
constexpr int MOMENTS = 4;
constexpr int RESULTS = 2;

// The rows of a thread block that takes a warp of columns.
constexpr int SLICE_LANES = 8;

// An entry of a TileIndex.
struct Tile {
  long long first;
  const char *values;
  const double *labels, *weights;
  const int *columns, *starts;
  long long floats;
};

// The rows [from, from + rows) of a TileIndex, with d features.
#define ROW_RANGE const Tile *__restrict__ tiles, int count, long long from, int rows, int d

// Only a sparse row has columns.
struct Row {
  const char *values;
  const int *columns;
  int entries;
  bool sparse, floats;
  double label, weight;

  __device__ int column(int entry) const { return sparse ? columns[entry] : entry; }

  template <class real = double>
  __device__ real value(int entry) const {
    return floats ? (real)((const float *)values)[entry] : (real)((const double *)values)[entry];
  }
};

// Reads every GROUP-th value of a dense row past the caches. All loads start before any is used.
template <class Stored, int GROUP, class real, int ITEMS>
__device__ __forceinline__ void loadItems(const Row &row, int member, real (&x)[ITEMS]) {
  Stored items[ITEMS];
#pragma unroll
  for (int item = 0; item < ITEMS; item++) {
    const int entry = item * GROUP + member;
    items[item] = entry < row.entries ? __ldcs((const Stored *)row.values + entry) : 0;
  }
#pragma unroll
  for (int item = 0; item < ITEMS; item++) {
    x[item] = items[item];
  }
}

// Finds rows, which must be asked for in ascending order.
struct Cursor {
  const Tile *tile, *last;

  __device__ Cursor(const Tile *tiles, int count, long long row) : last(tiles + count - 1) {
    int low = 0, high = count - 1;
    while (low < high) {
      int middle = (low + high + 1) / 2;
      if (tiles[middle].first <= row) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    tile = tiles + low;
  }

  __device__ Row at(long long row, int d) {
    while (tile < last && tile[1].first <= row) {
      tile++;
    }
    long long i = row - tile->first;
    bool sparse = tile->starts != nullptr;
    long long start = sparse ? tile->starts[i] : i * d;
    bool floats = tile->floats != 0;
    return {tile->values + start * (floats ? sizeof(float) : sizeof(double)),
            tile->columns + start,
            sparse ? tile->starts[i + 1] - (int)start : d,
            sparse,
            floats,
            tile->labels ? tile->labels[i] : 0.0,
            tile->weights ? tile->weights[i] : 1.0};
  }
};

// Begins a kernel that has a warp for each row.
#define WARP_PER_ROW                                                          \
  const long long i = ((long long)blockIdx.x * blockDim.x + threadIdx.x) / WARP; \
  const int lane = threadIdx.x % WARP;                                        \
  if (i >= rows) return;                                                      \
  const Row row = Cursor(tiles, count, from + i).at(from + i, d)

// Gives each of WIDTH neighbouring lanes the same bits.
template <int WIDTH = WARP, class real>
__device__ real sumOfLanes(real value) {
  for (int step = WIDTH / 2; step > 0; step /= 2) {
    value += __shfl_xor_sync(ALL_LANES, value, step);
  }
  return value;
}

// In a thread block of WARP x SLICE_LANES threads, gives the first row its columns' sums.
__device__ double sumOfSlice(double value) {
  __shared__ double parts[SLICE_LANES][WARP];
  __syncthreads();
  parts[threadIdx.y][threadIdx.x] = value;
  __syncthreads();
  double sum = 0;
  for (int y = 0; y < SLICE_LANES; y++) {
    sum += parts[y][threadIdx.x];
  }
  return sum;
}

// The part of Java's LossRow that a pointwise loss may use. It lives in registers.
template <class real>
struct PointRow {
  const real *parameters;
  real y, s, slope = 0, detail = 0;

  __device__ real label() const { return y; }
  __device__ real parameter(int index) const { return parameters[index]; }
  __device__ real score(int) const { return s; }
  __device__ void setSlope(int, real value) { slope = value; }
  __device__ void setDetail(real value) { detail = value; }
};

// Java's LossRow for a lane of a row's warp. The weighted slopes replace the scores.
template <class real>
struct WarpRow {
  Row row;
  const real *parameters, *offsets;
  real *scores;
  int d, k;
  real detail = 0;

  __device__ real label() const { return (real)row.label; }
  __device__ real weight() const { return (real)row.weight; }
  __device__ real parameter(int index) const { return __ldg(parameters + index); }
  __device__ int outputs() const { return k; }
  __device__ real score(int output) const { return scores[output] + __ldg(offsets + output); }
  __device__ void keep(int output, real value) { scores[output] = value; }
  __device__ real kept(int output) const { return scores[output]; }
  __device__ void setSlope(int output, real slope) { scores[output] = (real)row.weight * slope; }
  __device__ void setDetail(real value) { detail = value; }
  __device__ int features() const { return d; }
  __device__ bool isSparse() const { return row.sparse; }
  __device__ int entries() const { return row.entries; }
  __device__ int column(int entry) const { return row.column(entry); }
  __device__ real value(int entry) const { return row.value<real>(entry); }
  __device__ int lane() const { return threadIdx.x % WARP; }
  __device__ int lanes() const { return WARP; }
  __device__ real sum(real value) const { return sumOfLanes(value); }

  __device__ real min(real value) const {
    for (int step = WARP / 2; step > 0; step /= 2) {
      value = fmin(value, __shfl_xor_sync(ALL_LANES, value, step));
    }
    return value;
  }
};

// Writes or adds each slice's column sums.
template <class real>
__global__ void addColumns(const real *__restrict__ matrix, int rows, int columns, bool add,
                           double *sums) {
  int column = blockIdx.x * WARP + threadIdx.x;
  long long end = (blockIdx.y + 1LL) * rows / gridDim.y;
  double sum = 0;
  for (long long i = (long long)blockIdx.y * rows / gridDim.y + threadIdx.y;
       i < end && column < columns; i += SLICE_LANES) {
    sum += matrix[i * columns + column];
  }
  sum = sumOfSlice(sum);
  if (threadIdx.y == 0 && column < columns) {
    double *out = sums + (long long)blockIdx.y * columns + column;
    *out = add ? *out + sum : sum;
  }
}

__device__ double moment(int which, double away, double weight) {
  return which == 0   ? __dmul_rn(weight, away)
         : which == 1 ? __dmul_rn(weight * away, away)
         : which == 2 ? weight
                      : 1.0;
}

template <int>
__global__ void denseMoments(ROW_RANGE, const double *__restrict__ shift, double *partial) {
  int column = blockIdx.x * WARP + threadIdx.x;
  long long start = from + (long long)blockIdx.y * rows / gridDim.y;
  long long end = from + (blockIdx.y + 1LL) * rows / gridDim.y;
  Cursor cursor(tiles, count, start);
  double sums[MOMENTS] = {};
  for (long long i = start + threadIdx.y; i < end && column < d; i += SLICE_LANES) {
    Row row = cursor.at(i, d);
    double away = row.value(column) - shift[column];
    for (int which = 0; which < MOMENTS; which++) {
      sums[which] += row.weight > 0 ? moment(which, away, row.weight) : 0;
    }
  }
  for (int which = 0; which < MOMENTS; which++) {
    double sum = sumOfSlice(sums[which]);
    if (threadIdx.y == 0 && column < d) {
      partial[((long long)blockIdx.y * d + column) * MOMENTS + which] = sum;
    }
  }
}

// GROUP threads hold a dense row in their registers, from its score until its share of the sums.
// Each thread block writes d + 1 + RESULTS of them.
template <class real, int GROUP, int ITEMS>
__global__ void __launch_bounds__(GROUP > 256 ? GROUP : 256, GROUP > 256 ? 1 : 2)
    fused(ROW_RANGE, const real *__restrict__ coefficients, const real *__restrict__ offset,
          const real *__restrict__ parameters, double *partial) {
  constexpr int THREADS = GROUP > 256 ? GROUP : 256;
  constexpr int GROUPS = THREADS / GROUP;
  __shared__ real parts[THREADS];
  const int member = threadIdx.x % GROUP, group = threadIdx.x / GROUP;
  const long long start = from + (long long)blockIdx.x * rows / gridDim.x;
  const long long end = from + (blockIdx.x + 1LL) * rows / gridDim.x;
  Cursor cursor(tiles, count, start);
  real sums[ITEMS + 1 + RESULTS] = {};
  for (long long first = start; first < end; first += GROUPS) {
    // A group past the end takes the last row with no weight, so that all reach the barriers.
    const Row row = cursor.at(min(first + group, end - 1), d);
    const real weight = first + group < end ? row.weight : 0;
    real x[ITEMS], score = 0;
    if (row.floats) {
      loadItems<float, GROUP>(row, member, x);
    } else {
      loadItems<double, GROUP>(row, member, x);
    }
#pragma unroll
    for (int item = 0; item < ITEMS; item++) {
      score += x[item] * coefficients[min(item * GROUP + member, d - 1)];
    }
    score = sumOfLanes<(GROUP < WARP ? GROUP : WARP)>(score);
    if (GROUP > WARP) {
      __syncthreads();
      parts[threadIdx.x] = score;
      __syncthreads();
      score = 0;
      for (int leader = 0; leader < GROUP; leader += WARP) {
        score += parts[group * GROUP + leader];
      }
    }
    PointRow<real> point{parameters, (real)row.label, score + *offset};
    const real loss = lossOf<real>(point);
    const real r = weight > 0 ? weight * point.slope : 0;
#pragma unroll
    for (int item = 0; item < ITEMS; item++) {
      sums[item] += r * x[item];
    }
    sums[ITEMS] += r;
    sums[ITEMS + 1] += weight > 0 ? weight * loss : 0;
    sums[ITEMS + 2] += weight > 0 ? weight * point.detail : 0;
  }
#pragma unroll
  for (int item = 0; item < ITEMS + 1 + RESULTS; item++) {
    __syncthreads();
    parts[threadIdx.x] = sums[item];
    __syncthreads();
    const int column = item < ITEMS ? item * GROUP + member : d + item - ITEMS;
    if (group == 0 && (item < ITEMS ? column < d : member == 0)) {
      double sum = 0;
      for (int other = 0; other < GROUPS; other++) {
        sum += parts[other * GROUP + member];
      }
      partial[blockIdx.x * (d + 1LL + RESULTS) + column] = sum;
    }
  }
}

// The same for sparse rows of few features. A warp takes one row after another, and has sums of its
// own in shared memory. A row has each column once, so they need no atomics.
template <int WARPS>
__global__ void fusedSparse(ROW_RANGE, const double *__restrict__ coefficients,
                            const double *__restrict__ offset,
                            const double *__restrict__ parameters, double *partial) {
  extern __shared__ double byWarp[];
  const int width = d + 1 + RESULTS, lane = threadIdx.x % WARP;
  const long long warp = (long long)blockIdx.x * WARPS + threadIdx.x / WARP;
  const long long start = from + warp * rows / (gridDim.x * WARPS);
  const long long end = from + (warp + 1) * rows / (gridDim.x * WARPS);
  double *sums = byWarp + threadIdx.x / WARP * width;
  for (int column = lane; column < width; column += WARP) {
    sums[column] = 0;
  }
  Cursor cursor(tiles, count, start);
  for (long long i = start; i < end; i++) {
    const Row row = cursor.at(i, d);
    double score = 0;
    for (int entry = lane; entry < row.entries; entry += WARP) {
      score += row.value(entry) * coefficients[row.columns[entry]];
    }
    PointRow<double> point{parameters, row.label, sumOfLanes(score) + *offset};
    const double loss = lossOf<double>(point);
    __syncwarp();
    for (int entry = lane; entry < row.entries; entry += WARP) {
      sums[row.columns[entry]] += row.weight * point.slope * row.value(entry);
    }
    if (lane <= RESULTS) {
      sums[d + lane] += row.weight * (lane == 0 ? point.slope : lane == 1 ? loss : point.detail);
    }
  }
  __syncthreads();
  for (int column = threadIdx.x; column < width; column += WARPS * WARP) {
    double sum = 0;
    for (int other = 0; other < WARPS; other++) {
      sum += byWarp[other * width + column];
    }
    partial[(long long)blockIdx.x * width + column] = sum;
  }
}

template <class Stored, class real>
__device__ __forceinline__ void copyRow(const Row &row, int lane, real *__restrict__ out) {
#pragma unroll 4
  for (int j = lane; j < row.entries; j += WARP) {
    out[j] = __ldcs((const Stored *)row.values + j);
  }
}

template <int>
__global__ void toFloats(const double *__restrict__ values, long long count, float *out) {
  const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) {
    out[i] = values[i];
  }
}

// Copies dense rows into one piece.
template <class real>
__global__ void gather(ROW_RANGE, real *__restrict__ out) {
  WARP_PER_ROW;
  if (row.floats) {
    copyRow<float>(row, lane, out + i * d);
  } else {
    copyRow<double>(row, lane, out + i * d);
  }
}

// Has a row's warp write `scale` times ((1, x, last) - shift).
template <class real>
__device__ void expandRow(const Row &row, int d, double last, double scale,
                          const double *__restrict__ shift, real *z) {
  const int lane = threadIdx.x % WARP;
  for (int j = lane; row.sparse && j < d; j += WARP) {
    z[1 + j] = -scale * shift[1 + j];
  }
  __syncwarp();
  for (int entry = lane; entry < row.entries; entry += WARP) {
    int place = 1 + row.column(entry);
    z[place] = scale * (row.value(entry) - shift[place]);
  }
  if (lane == 0) {
    z[0] = scale * (1 - shift[0]);
    z[d + 1] = scale * (last - shift[d + 1]);
  }
}

template <class real>
__global__ void expand(ROW_RANGE, const double *__restrict__ shift, real *out) {
  WARP_PER_ROW;
  expandRow(row, d, row.label, sqrt(row.weight), shift, out + i * (d + 2));
}

// Writes (1, x, detail) - shift to `plain`, and that times each of the first `copies` weighted
// slopes to `weighted`. It follows applyLoss, which had k outputs.
template <int>
__global__ void weighRows(ROW_RANGE, const double *__restrict__ shift, int k, int copies,
                          const double *__restrict__ slopes, const double *__restrict__ scanned,
                          double *plain, double *weighted) {
  WARP_PER_ROW;
  const int width = d + 2;
  double *z = plain + i * width;
  expandRow(row, d, scanned[3 * i + 1], 1, shift, z);
  __syncwarp();
  for (int n = lane; n < copies * width; n += WARP) {
    weighted[i * copies * width + n] = slopes[i * k + n / width] * z[n % width];
  }
}

template <int>
__global__ void sparseScores(ROW_RANGE, int k, const double *__restrict__ coefficients,
                             double *scores) {
  WARP_PER_ROW;
  // Few outputs would leave most lanes idle, so then the lanes share out the entries.
  const bool byEntry = k < 8;
  for (int c = byEntry ? 0 : lane; c < k; c += byEntry ? 1 : WARP) {
    double score = 0;
    for (int entry = byEntry ? lane : 0; entry < row.entries; entry += byEntry ? WARP : 1) {
      score += row.value(entry) * coefficients[(long long)row.columns[entry] * k + c];
    }
    if (byEntry) {
      score = sumOfLanes(score);
    }
    if (!byEntry || lane == 0) {
      scores[i * k + c] = score;
    }
  }
}

// Turns each row's scores into its weighted slopes. Also writes its weighted results, and a scan's.
template <class real, bool POINTWISE>
__global__ void applyLoss(ROW_RANGE, int k, const real *__restrict__ offsets,
                          const real *__restrict__ parameters, real *scores, double *results,
                          double *scanned) {
  WARP_PER_ROW;
  if (POINTWISE && lane > 0) return;
  WarpRow<real> scored{row, parameters, offsets, scores + i * k, d, k};
  const double loss = lossOf<real>(scored);
  if (lane == 0) {
    results[RESULTS * i] = row.weight * loss;
    results[RESULTS * i + 1] = row.weight * scored.detail;
    scanned[3 * i] = loss;
    scanned[3 * i + 1] = scored.detail;
    scanned[3 * i + 2] = row.weight;
  }
}

// Rounds a term to the last bit of a number of this exponent.
__device__ double roundTo(double term, int exponent) {
  const double big = ldexp(1.5, exponent);
  return __dsub_rn(__dadd_rn(term, big), big);
}

// Sums sparse rows' terms by column and output: their moments about `given`, or x times `given`,
// which is then the slopes. Atomic sums have no fixed order, so they are made exact. A first launch
// finds each sum's largest term. A second cuts the terms into two pieces, each on so coarse a grid
// that all rows' pieces add up without rounding. A sum has three bins: that bound and the pieces.
// Atomics on one address take turns, so the rows are dealt out over several copies of the bins.
template <bool OF_MOMENTS>
__global__ void scatter(ROW_RANGE, int k, const double *__restrict__ given, int firstColumn,
                        int columns, int copies, bool bounded, double *bins) {
  WARP_PER_ROW;
  bins += 3LL * ((int)i % copies) * columns * k;
  const int headroom = 32 - __clz(rows);
  for (long long n = lane; row.weight > 0 && n < (long long)row.entries * k; n += WARP) {
    const int entry = (int)(n / k), c = (int)(n % k), column = row.columns[entry];
    const double term = OF_MOMENTS ? moment(c, row.value(entry) - given[column], row.weight)
                                   : __dmul_rn(row.value(entry), given[i * k + c]);
    double *bin = bins + 3 * ((long long)(column - firstColumn) * k + c);
    if (term == 0 || column < firstColumn || column - firstColumn >= columns) {
      continue;
    }
    if (bounded) {
      const int exponent = min(ilogb(*bin), 1024) + headroom + 2;
      const double coarse = roundTo(term, exponent);
      atomicAdd(bin + 1, coarse);
      atomicAdd(bin + 2, roundTo(__dsub_rn(term, coarse), exponent - 52 + headroom));
    } else if (!(fabs(term) <= *(volatile double *)bin)) {
      // Reals that are not negative have the order of their bits.
      atomicMax((unsigned long long *)bin, (unsigned long long)__double_as_longlong(fabs(term)));
    }
  }
}

template <int>
__global__ void emptyBins(double *bins, long long sums, int copies, double *totals) {
  const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  for (int copy = 0; i < sums && copy < copies; copy++) {
    double *bin = bins + 3 * (copy * sums + i);
    totals[i] += bin[1] + bin[2];
    bin[0] = bin[1] = bin[2] = 0;
  }
}
