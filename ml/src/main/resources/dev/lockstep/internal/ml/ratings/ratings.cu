// The kernels of GpuRatingOps. All are templates, so that NVRTC compiles only the one that is asked
// for.

typedef long long Long;
typedef unsigned long long Slot;

// A rating is its user, its item and its bits. A side is the place of one of the first two.
constexpr int WORDS = 3;
constexpr int SIDES = 2;

// The threads of a thread block that numbers ratings.
constexpr int TILE = 1024;

#define THREAD ((Long)blockIdx.x * blockDim.x + threadIdx.x)

// The list to which a rating goes, and its place there.
struct alignas(8) Place {
  int list, number;
};

// Returns the place of the last of these ascending numbers that does not exceed the value.
__device__ int search(const int *__restrict__ sorted, int count, int value) {
  int low = 0;
  for (int high = count - 1; low < high;) {
    const int middle = low + (high - low + 1) / 2;
    if (sorted[middle] <= value) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

// Each side has a hash table, whose slots hold an id above its count. The hash is not IdTable's,
// which would fill up in clusters if it got the ids in its own order.
template <int>
__global__ void countIds(const int *__restrict__ words, int count, Slot *tables, int slots,
                         int *used) {
  if (THREAD >= SIDES * count) return;
  const int side = THREAD % SIDES;
  const unsigned id = words[THREAD / SIDES * WORDS + side], mixed = id * 0x85EBCA6Bu;
  for (unsigned at = mixed ^ (mixed >> 15);; at++) {
    Slot *slot = tables + side * slots + (at & (slots - 1));
    const Slot found = atomicCAS(slot, 0ULL, (Slot)id << 32 | 1);
    if (found == 0 || found >> 32 == id) {
      if (found == 0) {
        atomicAdd(used + side, 1);
      } else {
        atomicAdd(slot, 1ULL);
      }
      return;
    }
  }
}

template <int>
__global__ void findRows(int *words, int count, int side, const int *__restrict__ ids, int rows) {
  if (THREAD >= count) return;
  words[THREAD * WORDS + side] = search(ids, rows, words[THREAD * WORDS + side]);
}

// Atomics would number a list's ratings in no fixed order, and so change the last bits of the sums.
// This counts those before each rating in its tile, and doubles that. It adds 1 for the tile's last.
// The lists are the ranks, given their first rows, or without ranks the rows from `firstRow` on.
template <int>
__global__ void __launch_bounds__(TILE)
    numberInTiles(const int *__restrict__ words, int count, int side,
                  const int *__restrict__ firstRows, int ranks, int firstRow, Place *places) {
  __shared__ int lists[TILE];
  int list = -1;
  if (THREAD < count) {
    const int row = words[THREAD * WORDS + side];
    list = ranks > 0 ? search(firstRows, ranks, row) : row - firstRow;
  }
  lists[threadIdx.x] = list;
  __syncthreads();
  int before = 0, all = 0;
#pragma unroll 8
  for (int other = 0; other < TILE; other++) {
    all += lists[other] == list;
    before += lists[other] == list && other < (int)threadIdx.x;
  }
  if (THREAD < count) places[THREAD] = {list, 2 * before + (before == all - 1)};
}

// One thread block takes the tiles in turn, and numbers each list's ratings from its `next` on.
template <int>
__global__ void __launch_bounds__(TILE) numberInLists(Place *places, int count, int *next) {
  for (int first = 0; first < count; first += TILE) {
    const int own = first + threadIdx.x;
    const Place place = places[min(own, count - 1)];
    const int number = own < count ? next[place.list] + place.number / 2 : 0;
    __syncthreads();
    if (own < count) {
      places[own].number = number;
      if (place.number % 2 == 1) next[place.list] = number + 1;
    }
    __syncthreads();
  }
}

// Writes whole ratings after their lists' starts, or else entries, which lack their own row.
template <int>
__global__ void moveRatings(const int *__restrict__ words, int count, int side,
                            const Place *__restrict__ places, bool whole,
                            const int *__restrict__ starts, int *out) {
  if (THREAD >= count) return;
  const int *own = words + THREAD * WORDS;
  const Place place = places[THREAD];
  if (whole) {
    for (int word = 0; word < WORDS; word++) {
      out[((Long)starts[place.list] + place.number) * WORDS + word] = own[word];
    }
  } else {
    out[2LL * place.number] = own[1 - side];
    out[2LL * place.number + 1] = own[2];
  }
}
