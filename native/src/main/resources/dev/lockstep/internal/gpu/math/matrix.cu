// The kernels of GpuMath. Every sum has a fixed order or is exact, so the bits repeat.
// All are templates, so that NVRTC compiles only the one that is asked for.

typedef long long Long;

constexpr int WARP = 32;
constexpr int MAX_THREADS = 1024;

// A dense matrix is three parameters: its address, and the bytes between rows and between columns.
#define DENSE(name) char *name, Long name##Rows, Long name##Columns
#define AT(Type, name, row, column) (*(Type *)(name + (row) * name##Rows + (column) * name##Columns))

// A matrix in CSR form, whose indices nobody has checked.
#define SPARSE(Type) \
  const Type *values, const int *indices, const int *starts, int entries, int rows, int columns
#define START(row) max(0, min(starts[row], entries))
#define IN_RANGE(index, length) ((unsigned)(index) < (unsigned)(length))

__device__ Long threadNumber() { return (Long)blockIdx.x * blockDim.x + threadIdx.x; }

// Converts as a Java cast does. CUDA saturates too, but does not always turn NaN into 0.
template <class To, class From>
__device__ To convert(From value) {
  constexpr bool WHOLE = (To)0.5 == 0;
  return WHOLE && value != value ? 0 : (To)value;
}

// Finds the nth element of a matrix, counting down the columns or along the rows.
__device__ void locate(Long n, int rows, int columns, bool down, int &row, int &column) {
  const unsigned length = down ? rows : columns;
  // Dividing 64 bits takes several times as long.
  const int line = n >> 32 ? (int)(n / length) : (int)((unsigned)n / length);
  const int along = (int)(n - (Long)line * length);
  row = down ? along : line;
  column = down ? line : along;
}

template <class From, class To>
__global__ void convertDense(DENSE(source), DENSE(target), int rows, int columns) {
  int row, column;
  locate(threadNumber(), rows, columns, false, row, column);
  if (threadNumber() < (Long)rows * columns) {
    AT(To, target, row, column) = convert<To>(AT(From, source, row, column));
  }
}

// The same for a sparse source, with a thread block for each row.
template <class From, class To>
__global__ void convertSparse(SPARSE(From), DENSE(target)) {
  const int row = blockIdx.x;
  for (Long column = threadIdx.x; column < columns; column += blockDim.x) {
    AT(To, target, row, column) = 0;
  }
  __syncthreads();
  for (Long entry = (Long)START(row) + threadIdx.x; entry < START(row + 1); entry += blockDim.x) {
    if (IN_RANGE(indices[entry], columns)) {
      AT(To, target, row, indices[entry]) = convert<To>(values[entry]);
    }
  }
}

template <class Real>
__device__ void update(Real &element, double value, double beta) {
  element = (Real)(beta == 0 ? value : value + beta * element);
}

// Sets c, which has k columns, to alpha a b + beta c, with a warp for each row. The warp takes
// `width` columns at a time, and shares out the row's entries among its other lanes.
template <class Real>
__global__ void sparseProduct(SPARSE(Real), DENSE(b), DENSE(c), int k, int width, double alpha,
                              double beta) {
  const Long row = threadNumber() / WARP;
  const int lane = threadIdx.x % WARP;
  if (row >= rows) return;
  const int start = START(row), end = START(row + 1);
  for (Long first = 0; first < k; first += width) {
    const Long j = first + lane % width;
    double sum = 0;
    for (Long entry = (Long)start + lane / width; entry < end && j < k; entry += WARP / width) {
      if (IN_RANGE(indices[entry], columns)) {
        sum += (double)values[entry] * AT(Real, b, indices[entry], j);
      }
    }
    for (int step = WARP / 2; step >= width; step /= 2) {
      sum += __shfl_xor_sync(0xffffffffu, sum, step);
    }
    if (lane < width && j < k) {
      update(AT(Real, c, row, j), alpha * sum, beta);
    }
  }
}

// The sum of one element of a transposed sparse product. Atomic sums have no fixed order, so they
// are made exact: each term is cut into two pieces, on grids that follow from the largest term and
// are so coarse that all rows' pieces add up without rounding.
struct ExactSum {
  double largest, coarse, fine;
};

// Rounds a term to the last bit of a number of this exponent.
__device__ double roundTo(double term, int exponent) {
  const double big = ldexp(1.5, exponent);
  return __dsub_rn(__dadd_rn(term, big), big);
}

// Goes over the terms of transpose(a) b for `count` of a's columns, with a warp for each of its
// rows. A first launch finds each sum's largest term, and a second `adds`.
template <class Real>
__global__ void scatterProduct(SPARSE(Real), DENSE(b), int k, int width, int firstColumn, int count,
                               bool adds, ExactSum *sums) {
  const Long row = threadNumber() / WARP;
  const int lane = threadIdx.x % WARP, headroom = 32 - __clz(rows);
  if (row >= rows) return;
  const int end = START(row + 1);
  for (Long entry = (Long)START(row) + lane / width; entry < end; entry += WARP / width) {
    const Long column = (Long)indices[entry] - firstColumn;
    for (Long j = lane % width; j < k && column >= 0 && column < count; j += width) {
      const double term = __dmul_rn(values[entry], AT(Real, b, row, j));
      ExactSum *sum = sums + column * k + j;
      if (term == 0) continue;
      if (!adds) {
        if (!(fabs(term) <= *(volatile double *)&sum->largest)) {
          // Reals that are not negative have the order of their bits.
          atomicMax((unsigned long long *)&sum->largest,
                    (unsigned long long)__double_as_longlong(term) << 1 >> 1);
        }
      } else if (sum->largest < 1e290) {
        const int exponent = ilogb(sum->largest) + headroom + 2;
        const double coarse = roundTo(term, exponent);
        atomicAdd(&sum->coarse, coarse);
        atomicAdd(&sum->fine, roundTo(__dsub_rn(term, coarse), exponent - 52 + headroom));
      } else {
        atomicAdd(&sum->coarse, term);  // No grid is coarse enough near infinity, or for NaN.
      }
    }
  }
}

template <class Real>
__global__ void finishProduct(const ExactSum *sums, DENSE(c), int rows, int k, double alpha,
                              double beta) {
  const Long n = threadNumber();
  int row, j;
  locate(n, rows, k, false, row, j);
  if (n < (Long)rows * k) {
    update(AT(Real, c, row, j), alpha * (sums[n].coarse + sums[n].fine), beta);
  }
}

// The functions of an expression, where CUDA's differ from Java's or have other names.
namespace math {
using ::ceil, ::cos, ::exp, ::expm1, ::floor, ::log, ::log1p, ::rint, ::sin, ::sqrt, ::tanh;

template <class Real>
__device__ Real abs(Real x) { return fabs(x); }

template <class Real>
__device__ Real signum(Real x) { return x > 0 ? 1 : x < 0 ? -1 : x; }

template <class Real>
__device__ Real min(Real a, Real b) { return a != a ? a : b != b ? b : fmin(a, b); }

template <class Real>
__device__ Real max(Real a, Real b) { return a != a ? a : b != b ? b : fmax(a, b); }

template <class Real>
__device__ Real pow(Real a, Real b) {
  return b != b ? b : fabs(a) == 1 && isinf(b) ? b - b : ::pow(a, b);
}
}  // namespace math

template <class Real>
__device__ Real modulo(Real a, Real b) { return fmod(a, b); }

// The output function of SplitMix64.
__device__ unsigned long long mix(unsigned long long bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31);
}

// Returns 24 random bits as a fraction. The CPU backend's are the same.
__device__ float uniform(double seed, int row, int column) {
  const unsigned long long place = ((unsigned long long)row << 32) + column;
  return (mix(mix(__double_as_longlong(seed)) + (place + 1) * 0x9e3779b97f4a7c15ULL) >> 40) /
         16777216.0f;
}

// Kernels.java defines these before this file. An operand is a matrix, or a number's bits.
#ifndef OPERANDS
#define OPERANDS , DENSE(p0), DENSE(p1)
#define RESULT (NUMBER(p1) * (real)math::pow(reduced, (real)uniform(reduced, row, column)))
#define TERM ((real)math::max(ELEMENT(int, p0), (real)modulo(NUMBER(p1), (real)math::exp((real)2))))
#endif
#define ELEMENT(Type, name) ((real)AT(Type, name, row, column))
#define NUMBER(name) ((real)__longlong_as_double((Long)name))

// Computes each element of the target from an expression that has no reduction.
template <class real, class Target>
__global__ void mapElements(DENSE(target), int rows, int columns, bool down OPERANDS) {
  const real reduced = 0;
  int row, column;
  locate(threadNumber(), rows, columns, down, row, column);
  if (threadNumber() < (Long)rows * columns) {
    AT(Target, target, row, column) = convert<Target>(RESULT);
  }
}

enum Reduction { SUM, MIN, MAX, ARGMIN, ARGMAX };

// The running result of a reduction. A maximum is kept as the minimum of the negated terms.
struct Accumulator {
  double value;
  Long place;  // Of the picked term, or -1 before the first.

  template <Reduction REDUCTION>
  __device__ void add(Accumulator other) {
    if (REDUCTION == SUM) {
      value += other.value;
      return;
    }
    const bool ties = other.value == value || (other.value != other.value && value != value);
    if (ties ? (unsigned long long)other.place < (unsigned long long)place
             : other.value < value || other.value != other.value) {
      *this = other;
    }
  }
};

// Computes a vector from an expression with a reduction of rows x columns terms.
//
// The threads along one axis of a thread block share an output's terms: along x if the terms lie
// next to each other in memory, and otherwise along y. Several `slices` of thread blocks share
// them too. Those leave their results in `partial`, which a second launch of one slice `combines`.
template <class real, class Target, Reduction REDUCTION>
__global__ void __launch_bounds__(MAX_THREADS)
    reduceElements(DENSE(target), int rows, int columns, bool down, bool keepsRows,
                   bool keepsColumns, bool sharesAlongX, int slices, bool combines,
                   Accumulator *partial OPERANDS) {
  constexpr double SIGN = REDUCTION == MAX || REDUCTION == ARGMAX ? -1 : 1;
  __shared__ Accumulator shared[MAX_THREADS];
  const int lanes = sharesAlongX ? blockDim.x : blockDim.y;
  const int lane = sharesAlongX ? threadIdx.x : threadIdx.y;
  const Long output = sharesAlongX ? (Long)blockIdx.x * blockDim.y + threadIdx.y : threadNumber();
  const int outputs = keepsRows ? rows : keepsColumns ? columns : 1;
  const Long length = output >= outputs ? 0
                      : combines        ? slices
                      : keepsRows       ? columns
                      : keepsColumns    ? rows
                                        : (Long)rows * columns;
  const Long first = (Long)blockIdx.y * lanes + lane, step = (Long)gridDim.y * lanes;

  Accumulator own = {REDUCTION == SUM ? 0 : __longlong_as_double(0x7ff0000000000000LL), -1};
  if (combines) {
    for (Long n = first; n < length; n += step) {
      own.add<REDUCTION>(partial[n * outputs + output]);
    }
  } else if (keepsRows || keepsColumns || rows == 1 || columns == 1) {
    const bool alongRow = keepsRows || (!keepsColumns && rows == 1);
#pragma unroll 4
    for (Long n = first; n < length; n += step) {
      const int row = (int)(alongRow ? output : n), column = (int)(alongRow ? n : output);
      own.add<REDUCTION>({SIGN * TERM, n});
    }
  } else {
    for (Long n = first; n < length; n += step) {
      int row, column;
      locate(n, rows, columns, down, row, column);
      own.add<REDUCTION>({SIGN * TERM, (Long)row * columns + column});
    }
  }

  const int self = threadIdx.y * blockDim.x + threadIdx.x;
  for (int half = lanes / 2; half > 0; half /= 2) {
    shared[self] = own;
    __syncthreads();
    if (lane < half) {
      own.add<REDUCTION>(shared[self + (sharesAlongX ? half : half * blockDim.x)]);
    }
    __syncthreads();
  }
  if (lane > 0 || output >= outputs) return;
  if (gridDim.y > 1) {
    partial[(Long)blockIdx.y * outputs + output] = own;
    return;
  }
  const int row = keepsRows ? (int)output : 0, column = keepsColumns ? (int)output : 0;
  const real reduced = (real)(REDUCTION >= ARGMIN ? (double)own.place : SIGN * own.value);
  AT(Target, target, row, column) = convert<Target>(RESULT);
}
