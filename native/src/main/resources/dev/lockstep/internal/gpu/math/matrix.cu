// Copies of matrices, and products with a sparse factor.

// A matrix in CSR form, whose indices nobody has checked.
#define SPARSE(Type) \
  const Type *values, const int *indices, const int *starts, int entries, int rows, int columns
#define START(row) max(0, min(starts[row], entries))
#define IN_RANGE(index, length) ((unsigned)(index) < (unsigned)(length))

template <class From, class To>
__global__ void convertDense(DENSE(source), DENSE(target), int rows, int columns) {
  setElements<To>(PASS(target), rows, columns, false,
                  [&](int row, int column) { return AT(From, source, row, column); });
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
__device__ Real updated(const Real &element, double value, double beta) {
  return (Real)(beta == 0 ? value : value + beta * element);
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
      sum += __shfl_xor_sync(ALL_LANES, sum, step);
    }
    if (lane < width && j < k) {
      AT(Real, c, row, j) = updated(AT(Real, c, row, j), alpha * sum, beta);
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
  setElements<Real>(PASS(c), rows, k, false, [&](int row, int j) {
    const ExactSum &sum = sums[(Long)row * k + j];
    return updated(AT(Real, c, row, j), alpha * (sum.coarse + sum.fine), beta);
  });
}
