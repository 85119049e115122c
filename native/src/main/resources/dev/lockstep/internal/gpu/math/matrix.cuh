// What the kernels of this folder share. Kernels.java puts it before each of their files.
// Every sum has a fixed order or is exact, so the bits repeat.
// All kernels are templates, so that NVRTC compiles only the one that is asked for.

typedef long long Long;

constexpr int WARP = LOCKSTEP_WARP_SIZE;
constexpr auto ALL_LANES = LOCKSTEP_WARP_MASK;

// As in Launch.java: the threads of a block, and the elements that a thread loads together.
constexpr int THREADS = 256;
constexpr int ITEMS = 4;

// A dense matrix is three parameters: its address, and the bytes between rows and between columns.
#define DENSE(name) char *name, Long name##Rows, Long name##Columns
#define PASS(name) name, name##Rows, name##Columns
#define AT(Type, name, row, column) \
  ((Type *)name)[offset<Type>(row, name##Rows) + offset<Type>(column, name##Columns)]

// Counted in elements, both factors have 32 bits, and their product takes one instruction.
template <class Type>
__device__ size_t offset(unsigned index, size_t stepBytes) {
  return (size_t)index * (unsigned)(stepBytes / sizeof(Type));
}

__device__ Long threadNumber() { return (Long)blockIdx.x * blockDim.x + threadIdx.x; }

// Converts as a Java cast does. CUDA saturates too, but does not always turn NaN into 0.
template <class To, class From>
__device__ To convert(From value) {
  constexpr bool WHOLE = (To)0.5 == 0;
  return WHOLE && value != value ? 0 : (To)value;
}

// The elements `first`, `first + step` and so on of a matrix, counted down the columns or along the
// rows. It divides only at the start, since a division costs more than most expressions.
struct Walk {
  const bool down;
  const unsigned length;
  unsigned line, along, lineStep, alongStep;

  __device__ Walk(Long first, unsigned step, int rows, int columns, bool down)
      : down(down), length(down ? rows : columns) {
    // Dividing 64 bits takes several times as long.
    line = first < length ? 0 : first >> 32 ? (unsigned)(first / length) : (unsigned)first / length;
    along = (unsigned)first - line * length;
    lineStep = step < length ? 0 : step / length;
    alongStep = step - lineStep * length;
  }

  __device__ unsigned row() const { return down ? along : line; }
  __device__ unsigned column() const { return down ? line : along; }

  __device__ void next() {
    along += alongStep;
    const bool wraps = along >= length;
    along -= wraps ? length : 0;
    line += lineStep + wraps;
  }
};

// Sets each element of a matrix to `value(row, column)`, with ITEMS elements for each thread. All
// of them are computed first, and with no branch, so that their loads overlap.
template <class Type, class Function>
__device__ void setElements(DENSE(target), int rows, int columns, bool down, Function value) {
  const Long first = (Long)blockIdx.x * THREADS * ITEMS + threadIdx.x;
  const Long remaining = (Long)rows * columns - first;
  if (remaining <= 0) return;
  Walk walk(first, THREADS, rows, columns, down);
  int row[ITEMS], column[ITEMS];
  Type values[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++, walk.next()) {
    // Past the end, the thread repeats its first element.
    const bool inside = i * THREADS < remaining;
    row[i] = inside ? walk.row() : row[0];
    column[i] = inside ? walk.column() : column[0];
    values[i] = convert<Type>(value(row[i], column[i]));
  }
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    AT(Type, target, row[i], column[i]) = values[i];
  }
}
