// The kernels of GpuRowOps. Every sum has a fixed order or is exact, so the bits repeat.
// All are templates, so that NVRTC compiles only the one that is asked for.

enum LossType { SQUARED, PROJECTION, LOGISTIC, SOFTMAX, NEAREST, NEAREST_COSINE };

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffu;
constexpr int MOMENTS = 4;

// The rows of a thread block that takes 32 columns.
constexpr int SLICE_LANES = 8;

// An entry of a TileIndex.
struct Tile {
  long long first;
  const double *values, *labels, *weights;
  const int *columns, *starts;
};

// The rows [from, from + rows) of a TileIndex, with d features.
#define ROW_RANGE const Tile *__restrict__ tiles, int count, long long from, int rows, int d

// Only a sparse row has columns.
struct Row {
  const double *values;
  const int *columns;
  int entries;
  bool sparse;
  double label, weight;

  __device__ int column(int entry) const { return sparse ? columns[entry] : entry; }
};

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
    return {tile->values + start,
            tile->columns + start,
            sparse ? tile->starts[i + 1] - (int)start : d,
            sparse,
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
template <int WIDTH = WARP>
__device__ double sumOfLanes(double value) {
  for (int step = WIDTH / 2; step > 0; step /= 2) {
    value += __shfl_xor_sync(ALL_LANES, value, step);
  }
  return value;
}

// In a thread block of 32 x 8 threads, gives the first row its columns' sums.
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

// The loss of one score and its derivative, both without the weight.
template <LossType LOSS>
__device__ void pointwise(double score, double label, double &loss, double &r) {
  if (LOSS == LOGISTIC) {
    double small = exp(-fabs(score));
    r = (score >= 0 ? 1 : small) / (1 + small) - label;
    loss = fmax(score, 0.0) - label * score + log1p(small);
  } else {
    r = LOSS == SQUARED ? score - label : score;
    loss = r * r / 2;
  }
}

// Writes or adds each slice's column sums.
template <int>
__global__ void addColumns(const double *__restrict__ matrix, int rows, int columns, bool add,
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
    double away = row.values[column] - shift[column];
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
// Each thread block writes d + 2 of them.
template <LossType LOSS, int GROUP, int ITEMS>
__global__ void __launch_bounds__(GROUP > 256 ? GROUP : 256, GROUP > 256 ? 1 : 2)
    fused(ROW_RANGE, const double *__restrict__ coefficients, const double *__restrict__ offset,
          double *partial) {
  constexpr int THREADS = GROUP > 256 ? GROUP : 256;
  constexpr int GROUPS = THREADS / GROUP;
  __shared__ double parts[THREADS];
  const int member = threadIdx.x % GROUP, group = threadIdx.x / GROUP;
  const long long start = from + (long long)blockIdx.x * rows / gridDim.x;
  const long long end = from + (blockIdx.x + 1LL) * rows / gridDim.x;
  Cursor cursor(tiles, count, start);
  double sums[ITEMS + 2] = {};
  for (long long first = start; first < end; first += GROUPS) {
    // A group past the end takes the last row with no weight, so that all reach the barriers.
    const Row row = cursor.at(min(first + group, end - 1), d);
    const double weight = first + group < end ? row.weight : 0;
    double x[ITEMS], score = 0;
#pragma unroll
    for (int item = 0; item < ITEMS; item++) {
      x[item] = item * GROUP + member < d ? __ldcs(row.values + item * GROUP + member) : 0;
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
    double loss, r;
    pointwise<LOSS>(score + *offset, row.label, loss, r);
    r = weight > 0 ? weight * r : 0;
#pragma unroll
    for (int item = 0; item < ITEMS; item++) {
      sums[item] += r * x[item];
    }
    sums[ITEMS] += r;
    sums[ITEMS + 1] += weight > 0 ? weight * loss : 0;
  }
#pragma unroll
  for (int item = 0; item < ITEMS + 2; item++) {
    __syncthreads();
    parts[threadIdx.x] = sums[item];
    __syncthreads();
    const int column = item < ITEMS ? item * GROUP + member : d + item - ITEMS;
    if (group == 0 && (item < ITEMS ? column < d : member == 0)) {
      double sum = 0;
      for (int other = 0; other < GROUPS; other++) {
        sum += parts[other * GROUP + member];
      }
      partial[blockIdx.x * (d + 2LL) + column] = sum;
    }
  }
}

// Copies dense rows into one piece.
template <int>
__global__ void gather(ROW_RANGE, double *__restrict__ out) {
  WARP_PER_ROW;
#pragma unroll 4
  for (int j = lane; j < d; j += WARP) {
    out[i * d + j] = __ldcs(row.values + j);
  }
}

// Writes the square root of the weight times ((1, x, y) - shift).
template <int>
__global__ void expand(ROW_RANGE, const double *__restrict__ shift, double *out) {
  WARP_PER_ROW;
  const double scale = sqrt(row.weight);
  double *z = out + i * (d + 2);
  for (int j = lane; row.sparse && j < d; j += WARP) {
    z[1 + j] = -scale * shift[1 + j];
  }
  __syncwarp();
  for (int entry = lane; entry < row.entries; entry += WARP) {
    int place = 1 + row.column(entry);
    z[place] = scale * (row.values[entry] - shift[place]);
  }
  if (lane == 0) {
    z[0] = scale * (1 - shift[0]);
    z[d + 1] = scale * (row.label - shift[d + 1]);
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
      score += row.values[entry] * coefficients[(long long)row.columns[entry] * k + c];
    }
    if (byEntry) {
      score = sumOfLanes(score);
    }
    if (!byEntry || lane == 0) {
      scores[i * k + c] = score;
    }
  }
}

// Returns the first output with the lowest of sign * score, which it also gives.
__device__ int lowest(const double *scores, const double *offsets, int k, double sign, int lane,
                      double &low) {
  int best = min(lane, k - 1);
  low = sign * (scores[best] + offsets[best]);
  for (int c = lane + WARP; c < k; c += WARP) {
    double score = sign * (scores[c] + offsets[c]);
    best = score < low ? c : best;
    low = fmin(low, score);
  }
  for (int step = WARP / 2; step > 0; step /= 2) {
    double score = __shfl_xor_sync(ALL_LANES, low, step);
    int c = __shfl_xor_sync(ALL_LANES, best, step);
    best = score < low || (score == low && c < best) ? c : best;
    low = fmin(low, score);
  }
  return best;
}

// From the differences, since the score has lost the digits of a short distance.
__device__ double distance(const Row &row, const double *centre, double squaredLength, int lane) {
  double apart = 0, covered = 0;
  for (int entry = lane; entry < row.entries; entry += WARP) {
    double coordinate = centre[row.column(entry)];
    double away = row.values[entry] - coordinate;
    apart += away * away;
    covered += coordinate * coordinate;
  }
  return sumOfLanes(apart) + (row.sparse ? fmax(0.0, squaredLength - sumOfLanes(covered)) : 0);
}

__device__ double length(const Row &row, int lane) {
  double sum = 0;
  for (int entry = lane; entry < row.entries; entry += WARP) {
    sum += row.values[entry] * row.values[entry];
  }
  return sqrt(sumOfLanes(sum));
}

// Adds the offsets to each row's scores and turns them into r. Also writes a scan's results.
template <LossType LOSS>
__global__ void judge(ROW_RANGE, int k, const double *__restrict__ offsets,
                      const double *__restrict__ centres, double *allScores, double *losses,
                      double *scanned) {
  WARP_PER_ROW;
  double *scores = allScores + i * k;
  const bool counts = row.weight > 0;
  double loss, value = 0, detail = row.label;
  if (LOSS == SOFTMAX) {
    double low, sum = 0;
    lowest(scores, offsets, k, -1, lane, low);
    const int label = counts ? (int)row.label : 0;
    const double own = scores[label] + offsets[label] + low;
    for (int c = lane; c < k; c += WARP) {
      sum += exp(scores[c] + offsets[c] + low);
    }
    sum = sumOfLanes(sum);
    __syncwarp();
    for (int c = lane; c < k; c += WARP) {
      double r = exp(scores[c] + offsets[c] + low) / sum - (c == label);
      scores[c] = counts ? row.weight * r : 0;
    }
    loss = log(sum) - own;
  } else if (LOSS == NEAREST || LOSS == NEAREST_COSINE) {
    double low, r = 1;
    const int best = lowest(scores, offsets, k, 1, lane, low);
    if (LOSS == NEAREST) {
      loss = distance(row, centres + (long long)best * d, centres[(long long)k * d + best], lane);
    } else {
      r /= length(row, lane);
      loss = fmax(0.0, 1 + low * r);
    }
    __syncwarp();
    for (int c = lane; c < k; c += WARP) {
      scores[c] = counts && c == best ? row.weight * r : 0;
    }
    value = loss;
    detail = best;
  } else if (lane == 0) {
    pointwise<LOSS>(*scores + *offsets, row.label, loss, value);
    *scores = counts ? row.weight * value : 0;
  }
  if (lane == 0) {
    losses[i] = counts ? row.weight * loss : 0;
    scanned[3 * i] = value;
    scanned[3 * i + 1] = detail;
    scanned[3 * i + 2] = row.weight;
  }
}

// Rounds a term to the last bit of a number of this exponent.
__device__ double roundTo(double term, int exponent) {
  const double big = ldexp(1.5, exponent);
  return __dsub_rn(__dadd_rn(term, big), big);
}

// Sums sparse rows' terms by column and output: their moments about `given`, or x times `given`,
// which is then r. Atomic sums have no fixed order, so they are made exact. A first launch finds
// each sum's largest term. A second cuts the terms into two pieces, each on so coarse a grid that
// all rows' pieces add up without rounding. A sum has three bins: that bound and the two pieces.
template <bool OF_MOMENTS>
__global__ void scatter(ROW_RANGE, int k, const double *__restrict__ given, int firstColumn,
                        int columns, bool bounded, double *bins) {
  WARP_PER_ROW;
  const int headroom = 32 - __clz(rows);
  for (long long n = lane; row.weight > 0 && n < (long long)row.entries * k; n += WARP) {
    const int entry = (int)(n / k), c = (int)(n % k), column = row.columns[entry];
    const double term = OF_MOMENTS ? moment(c, row.values[entry] - given[column], row.weight)
                                   : __dmul_rn(row.values[entry], given[i * k + c]);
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
__global__ void emptyBins(double *bins, long long sums, double *totals) {
  const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < sums) {
    totals[i] += bins[3 * i + 1] + bins[3 * i + 2];
    bins[3 * i] = bins[3 * i + 1] = bins[3 * i + 2] = 0;
  }
}
