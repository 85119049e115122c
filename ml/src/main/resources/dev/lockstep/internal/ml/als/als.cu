// The kernels of GpuAlsOps. RowEquations does the same in Java. Every sum has a fixed order. All are
// templates, so that NVRTC compiles only the one that is asked for.

typedef long long Long;

constexpr int WARP = LOCKSTEP_WARP_SIZE;
constexpr auto ALL_LANES = LOCKSTEP_WARP_MASK;

// A thread sums a square of this side, and an id's factors are filled up to a multiple of it.
constexpr int TILE = 4;

#define THREAD ((Long)blockIdx.x * blockDim.x + threadIdx.x)

// The rows [from, to) of a side, with k factors, and the cells of their chunks.
#define BATCH const int *__restrict__ table, int rows, int from, int to, int k, Long cellReals, double *cells

struct alignas(8) Entry {
  int other;
  float rating;
};

struct alignas(16) Factors {
  float values[TILE];
};

// A cell is a lower triangle of k + 1 lines, column by column, so a warp's lanes read neighbours. Its
// last line is the right-hand side, and its last element the number of ratings that are penalised.
__device__ int at(int k, int line, int column) { return column * (2 * k + 1 - column) / 2 + line; }

__device__ double sumOfWarp(double value) {
  for (int step = WARP / 2; step > 0; step /= 2) {
    value += __shfl_xor_sync(ALL_LANES, value, step);
  }
  return value;
}

// A thread takes one tile of one chunk's triangle, and keeps it in registers.
template <int>
__global__ void sumRatings(BATCH, const Entry *__restrict__ entries,
                           const Factors *__restrict__ others, bool implicit, double alpha) {
  const int *starts = table, *firsts = table + rows + 1, *rowOfChunk = firsts + rows + 1;
  const int side = (k + TILE - 1) / TILE, tiles = side * (side + 1) / 2;
  const Long chunk = firsts[from] + THREAD / tiles;
  if (chunk >= firsts[to]) return;
  const int tile = THREAD % tiles;
  const int down = (int)((sqrt(8.0 * tile + 1) - 1) / 2), across = tile - down * (down + 1) / 2;
  const int row = rowOfChunk[chunk], parts = firsts[row + 1] - firsts[row];
  const Long part = chunk - firsts[row], length = starts[row + 1] - starts[row];
  const int end = starts[row] + (part + 1) * length / parts;
  double sums[TILE][TILE] = {}, moment[TILE] = {};
  int penalised = 0;
#pragma unroll 4
  for (int n = starts[row] + part * length / parts; n < end; n++) {
    const Entry entry = entries[n];
    const Factors lines = others[(Long)entry.other * side + down];
    const Factors columns = others[(Long)entry.other * side + across];
    const double confidence = implicit ? alpha * fabs((double)entry.rating) : 1;
    const double label = !implicit ? entry.rating : entry.rating > 0 ? 1 + confidence : 0;
    penalised += !implicit || entry.rating > 0;
#pragma unroll
    for (int j = 0; j < TILE; j++) {
      const double column = columns.values[j];
      moment[j] += label * column;
#pragma unroll
      for (int i = 0; i < TILE; i++) {
        sums[i][j] += confidence * column * lines.values[i];
      }
    }
  }
  double *cell = cells + (chunk - firsts[from]) * cellReals;
#pragma unroll
  for (int j = 0; j < TILE; j++) {
    const int column = across * TILE + j;
#pragma unroll
    for (int i = 0; i < TILE; i++) {
      const int line = down * TILE + i;
      if (line < k && line >= column) cell[at(k, line, column)] = sums[i][j];
    }
    if (down == across && column < k) cell[at(k, k, column)] = moment[j];
  }
  if (tile == 0) cell[at(k, k, k)] = penalised;
}

// Leaves the solution in the last line, unless the equations are singular.
__device__ bool solveByCholesky(int k, double *a) {
  const int lane = threadIdx.x;
  for (int j = 0; j < k; j++) {
    for (int i = j + lane; i <= k; i += WARP) {
      double rest = a[at(k, i, j)];
#pragma unroll 4
      for (int p = 0, first = 0; p < j; first += k - p++) {
        rest -= a[first + i] * a[first + j];
      }
      a[at(k, i, j)] = rest;
    }
    __syncwarp();
    const double pivot = a[at(k, j, j)];
    if (!(pivot > 0)) return false;
    __syncwarp();
    const double scale = 1 / sqrt(pivot);
    for (int i = j + lane; i <= k; i += WARP) {
      a[at(k, i, j)] *= scale;
    }
    __syncwarp();
  }
  for (int j = k - 1; j >= 0; j--) {
    double known = 0;
    for (int i = j + 1 + lane; i < k; i += WARP) {
      known += a[at(k, i, j)] * a[at(k, k, i)];
    }
    known = sumOfWarp(known);
    if (lane == 0) a[at(k, k, j)] = (a[at(k, k, j)] - known) / a[at(k, j, j)];
    __syncwarp();
  }
  return true;
}

#define EACH_FACTOR for (int i = threadIdx.x; i < k; i += WARP)

__device__ double lineTimes(int k, const double *a, int line, const double *x) {
  double sum = 0;
  for (int j = 0; j < k; j++) {
    sum += a[at(k, max(line, j), min(line, j))] * x[j];
  }
  return sum;
}

__device__ double dot(int k, const double *x, const double *y) {
  double sum = 0;
  EACH_FACTOR sum += x[i] * y[i];
  return sumOfWarp(sum);
}

// Returns how far to go against a direction to reach the least value on its line.
__device__ double stepAlong(int k, const double *a, const double *direction, const double *slope) {
  __syncwarp();
  double curvature = 0;
  EACH_FACTOR curvature += direction[i] * lineTimes(k, a, i, direction);
  return dot(k, direction, slope) / (sumOfWarp(curvature) + 1e-20);
}

__device__ bool isNegligible(double step, double squares, double solutionSquares) {
  return !(step >= 1e-7 && step <= 1e40) || squares < 1e-12 * solutionSquares || squares < 1e-32;
}

// Projected conjugate gradients with the limits of MLlib's NNLS, so that both stop at the same point.
__device__ void solveNonnegative(int k, double *a) {
  double *x = a + at(k, k, k) + 1, *slope = x + k, *steepest = slope + k;
  double *conjugate = steepest + k, *last = conjugate + k;
  EACH_FACTOR x[i] = 0;
  double lastSquares = 0;
  for (int turn = 0, lastAtBound = 0; turn < max(400, 20 * k); turn++) {
    __syncwarp();
    EACH_FACTOR {
      slope[i] = lineTimes(k, a, i, x) - a[at(k, k, i)];
      steepest[i] = slope[i] > 0 && x[i] == 0 ? 0 : slope[i];
    }
    const double steepestSquares = dot(k, steepest, steepest), solutionSquares = dot(k, x, x);
    const double *direction = steepest;
    double step = stepAlong(k, a, steepest, slope), squares = steepestSquares;
    if (turn > lastAtBound + 1) {
      EACH_FACTOR conjugate[i] = steepest[i] + steepestSquares / lastSquares * last[i];
      const double ownStep = stepAlong(k, a, conjugate, slope);
      const double ownSquares = dot(k, conjugate, conjugate);
      if (!isNegligible(ownStep, ownSquares, solutionSquares)) {
        direction = conjugate;
        step = ownStep;
        squares = ownSquares;
      }
    }
    if (isNegligible(step, squares, solutionSquares)) break;
    EACH_FACTOR step = step * direction[i] > x[i] ? x[i] / direction[i] : step;
    for (int apart = WARP / 2; apart > 0; apart /= 2) {
      step = fmin(step, __shfl_xor_sync(ALL_LANES, step, apart));
    }
    __syncwarp();
    bool atBound = false;
    EACH_FACTOR {
      const bool stops = step * direction[i] > x[i] * (1 - 1e-14);
      x[i] = stops ? 0 : x[i] - step * direction[i];
      last[i] = direction[i];
      atBound |= stops;
    }
    if (__ballot_sync(ALL_LANES, atBound) != 0) lastAtBound = turn;
    lastSquares = steepestSquares;
  }
  EACH_FACTOR a[at(k, k, i)] = x[i];
}

// A thread block of one warp takes a row. It works in shared memory, or else in the row's first cell.
template <int>
__global__ void solveRows(BATCH, const double *__restrict__ gram, double regParam, bool nonnegative,
                          bool shares, float *solved, int *singular) {
  extern __shared__ double shared[];
  const int *firsts = table + rows + 1;
  const int row = from + blockIdx.x, parts = firsts[row + 1] - firsts[row];
  double *cell = cells + (firsts[row] - firsts[from]) * cellReals, *a = shares ? shared : cell;
  for (int n = threadIdx.x; n <= at(k, k, k); n += WARP) {
    double sum = 0;
    for (int part = 0; part < parts; part++) {
      sum += cell[part * cellReals + n];
    }
    a[n] = sum;
  }
  __syncwarp();
  const double penalty = regParam * a[at(k, k, k)];
  for (int j = 0; j < k; j++) {
    for (int i = j + threadIdx.x; i < k; i += WARP) {
      a[at(k, i, j)] += gram[j * k + i] + (i == j ? penalty : 0);
    }
  }
  __syncwarp();
  if (nonnegative) {
    solveNonnegative(k, a);
  } else if (!solveByCholesky(k, a)) {
    *singular = 1;
    return;
  }
  const int stride = (k + TILE - 1) / TILE * TILE;
  EACH_FACTOR solved[(Long)row * stride + i] = a[at(k, k, i)];
}
