// The kernels of Matrix.assign.

constexpr int MAX_THREADS = 1024;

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
  setElements<Target>(PASS(target), rows, columns, down,
                      [&](int row, int column) { return RESULT; });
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
    // With & and |, this has no branches.
    const bool isNan = other.value != other.value;
    const bool ties = (other.value == value) | (isNan & (value != value));
    const bool earlier = (unsigned long long)other.place < (unsigned long long)place;
    const bool wins = (ties & earlier) | (!ties & ((other.value < value) | isNan));
    value = wins ? other.value : value;
    place = wins ? other.place : place;
  }
};

// Computes a vector from an expression with a reduction of rows x columns terms.
//
// The threads along one axis of a thread block share an output's terms: along x if the terms lie
// next to each other in memory, and otherwise along y. Several `slices` of thread blocks share
// them too. Those leave their results in `partial`, which a second launch of one slice `combines`.
template <class real, class Target, Reduction REDUCTION>
__global__ void __launch_bounds__(MAX_THREADS, 1)
    reduceElements(DENSE(target), int rows, int columns, bool down, bool keepsRows,
                   bool keepsColumns, bool sharesAlongX, int slices, bool combines,
                   Accumulator *partial OPERANDS) {
  constexpr double SIGN = REDUCTION == MAX || REDUCTION == ARGMAX ? -1 : 1;
  __shared__ Accumulator shared[MAX_THREADS];
  const int lanes = sharesAlongX ? blockDim.x : blockDim.y;
  const int lane = sharesAlongX ? threadIdx.x : threadIdx.y;
  const Long output = sharesAlongX ? (Long)blockIdx.x * blockDim.y + threadIdx.y : threadNumber();
  const int outputs = keepsRows ? rows : keepsColumns ? columns : 1;
  // One output's terms are a row, a column or all, from this corner.
  const int top = keepsRows ? (int)output : 0, left = keepsColumns ? (int)output : 0;
  const int height = keepsRows ? 1 : rows, width = keepsColumns ? 1 : columns;
  const Long length = output >= outputs ? 0 : combines ? slices : (Long)height * width;
  const int first = blockIdx.y * lanes + lane, step = gridDim.y * lanes;

  Accumulator own = {REDUCTION == SUM ? 0 : __longlong_as_double(0x7ff0000000000000LL), -1};
  if (combines) {
#pragma unroll 1
    for (Long n = first; n < length; n += step) {
      own.add<REDUCTION>(partial[n * outputs + output]);
    }
  } else if (first < length) {
    Walk walk(first, step, height, width, keepsColumns || (down && !keepsRows));
    auto nextTerm = [&]() {
      const int row = top + walk.row(), column = left + walk.column();
      const Long place = (size_t)walk.row() * (unsigned)width + walk.column();
      walk.next();
      return Accumulator{SIGN * TERM, place};
    };
    Long remaining = length - first;
#pragma unroll 1
    for (; remaining > (ITEMS - 1) * step; remaining -= ITEMS * step) {
      Accumulator terms[ITEMS];  // As in setElements, so that their loads overlap.
#pragma unroll
      for (int i = 0; i < ITEMS; i++) terms[i] = nextTerm();
#pragma unroll
      for (int i = 0; i < ITEMS; i++) own.add<REDUCTION>(terms[i]);
    }
#pragma unroll 1
    for (; remaining > 0; remaining -= step) own.add<REDUCTION>(nextTerm());
  }

  const int self = threadIdx.y * blockDim.x + threadIdx.x;
  for (int half = lanes / 2; half > 0; half /= 2) {
    Accumulator other = own;
    if (sharesAlongX && half < WARP) {
      other.value = __shfl_down_sync(ALL_LANES, own.value, half);
      if (REDUCTION != SUM) other.place = __shfl_down_sync(ALL_LANES, own.place, half);
    } else {
      shared[self] = own;
      __syncthreads();
      if (lane < half) other = shared[self + (sharesAlongX ? half : half * blockDim.x)];
      __syncthreads();
    }
    if (lane < half) own.add<REDUCTION>(other);
  }
  if (lane > 0 || output >= outputs) return;
  if (gridDim.y > 1) {
    partial[(Long)blockIdx.y * outputs + output] = own;
    return;
  }
  const int row = top, column = left;
  const real reduced = (real)(REDUCTION >= ARGMIN ? (double)own.place : SIGN * own.value);
  AT(Target, target, row, column) = convert<Target>(RESULT);
}
