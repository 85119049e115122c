// The kernels of GpuTreeOps. TreeOps says what each step does, and the package tree.cpu does the same
// in Java. All are templates of a bin's type, so that NVRTC compiles only the one that is asked for.

typedef unsigned char Narrow;
typedef unsigned short Wide;
typedef long long Long;
typedef unsigned long long Bits;

constexpr int WARP = LOCKSTEP_WARP_SIZE;
constexpr auto ALL_LANES = LOCKSTEP_WARP_MASK;
constexpr int MOMENTS = 6;

enum Kind { CONTINUOUS, ORDERED, UNORDERED, TOTAL };
enum Loss { LOGISTIC, SQUARED, ABSOLUTE };

// The lanes of a regression.
enum { SUM, WEIGHT };

#define BINNED_ROWS                                                                      \
  int rows, int width, bool hasWeights, Bin *bins, double *labels, double *weights, \
      double *targets, double *margins

#define THREAD ((Long)blockIdx.x * blockDim.x + threadIdx.x)
#define NO_GAIN __longlong_as_double(0xfff0000000000000ULL)

struct Slot {
  int kind, column, bins, firstBin;
};

// `slots` and `totals` are places in the batch's words.
struct Node {
  Long start, target, size, slots, slotCount, totals, firstBin, parentBin, siblingBin;
};

struct Chunk {
  Long from;
  int node, rows;
};

// The head of a BatchTable's words.
struct Batch {
  Long nodes, built, slots, maskWords, countedChunks, movedChunks;
  Long classes, weighted, lanes, wideLanes, entropy, minRows;
  double minWeight, minGain, centre, weightScale, sumScale, squareScale, fine;

  template <class T>
  __device__ const T *at(Long word) const { return (const T *)((const Long *)this + word); }
  __device__ const Node &node(Long index) const { return ((const Node *)(this + 1))[index]; }
};

// A node's left lanes and its mask follow it.
struct Result {
  double gain;
  Long slot, position;
  Bits sizes[2], moments[MOMENTS];

  __device__ Long *left() { return (Long *)(this + 1); }
};

// The best position of one slot.
struct Found {
  double gain;
  Long position;
};

__device__ Result *resultOf(const Batch &batch, Long *results, Long node) {
  return (Result *)(results + node * (sizeof(Result) / 8 + batch.lanes + batch.maskWords));
}

__device__ bool has(const Long *mask, int bin) { return mask[bin / 64] >> (bin % 64) & 1; }

__device__ Long sumOfWarp(Long value) {
  for (int step = WARP / 2; step > 0; step /= 2) {
    value += __shfl_xor_sync(ALL_LANES, value, step);
  }
  return value;
}

// Reals that are not negative have the order of their bits.
__device__ void raiseTo(Bits *largest, double value) {
  for (int step = WARP / 2; step > 0; step /= 2) {
    value = fmax(value, __shfl_xor_sync(ALL_LANES, value, step));
  }
  if (threadIdx.x % WARP == 0) atomicMax(largest, (Bits)__double_as_longlong(value));
}

struct Feature {
  int column, arity, firstThreshold, thresholds;
};

// A warp takes one row of a tile, whose buffers are given by their addresses.
template <class Bin>
__global__ void binRows(BINNED_ROWS, int firstRow, int tileRows, int d, bool floats, Long values,
                        Long tileLabels, Long tileWeights, Long columns, Long starts,
                        const Feature *features, const double *thresholds, const int *zeroBins,
                        int *wrong) {
  const Long i = THREAD / WARP, row = firstRow + i;
  const int lane = threadIdx.x % WARP;
  if (i >= tileRows) return;
  if (lane == 0) labels[row] = ((const double *)tileLabels)[i];
  if (lane == 0 && hasWeights) weights[row] = ((const double *)tileWeights)[i];
  for (int column = lane; starts && column < width; column += WARP) {
    bins[row * width + column] = zeroBins[column];
  }
  __syncwarp();
  const Long start = starts ? ((const int *)starts)[i] : i * d;
  const Long end = starts ? ((const int *)starts)[i + 1] : start + d;
  for (Long entry = start + lane; entry < end; entry += WARP) {
    const int index = starts ? ((const int *)columns)[entry] : entry - start;
    const double value = floats ? ((const float *)values)[entry] : ((const double *)values)[entry];
    const Feature feature = features[index];
    int low = 0, high = feature.thresholds;
    while (low < high) {
      const int middle = (low + high) / 2;
      if (thresholds[feature.firstThreshold + middle] < value) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    if (feature.arity > 0 && (value < 0 || value >= feature.arity)) {
      atomicMin(wrong, index);
    } else if (feature.column >= 0) {
      bins[row * width + feature.column] = feature.arity > 0 ? (int)value : low;
    }
  }
}

template <class Bin>
__global__ void largestValue(BINNED_ROWS, const double *values, double centre, Bits *largest) {
  double own = 0;
  for (Long row = THREAD; row < rows; row += (Long)gridDim.x * blockDim.x) {
    own = fmax(own, fabs(values[row] - centre));
  }
  raiseTo(largest, own);
}

template <class Bin>
__global__ void listRows(BINNED_ROWS, const signed char *counts, bool drawn, int trees, Bits *ends,
                         int *entries) {
  const Long row = THREAD;
  const int lane = threadIdx.x % WARP;
  for (int tree = 0; tree < trees; tree++) {
    if (!drawn) {
      if (row < rows) entries[ends[tree] + row] = row;
      continue;
    }
    const int count = row < rows ? counts[row * trees + tree] : 0;
    int upTo = count;
    for (int step = 1; step < WARP; step *= 2) {
      const int before = __shfl_up_sync(ALL_LANES, upTo, step);
      upTo += lane >= step ? before : 0;
    }
    Bits first = lane == WARP - 1 ? atomicAdd(ends + tree, (Bits)upTo) : 0;
    first = __shfl_sync(ALL_LANES, first, WARP - 1);
    for (int i = upTo - count; i < upTo; i++) {
      entries[first + i] = row;
    }
  }
}

// Some slots' bins, in shared memory or in the node's histogram. Shared memory adds only 32 bits at
// full speed, so a wide lane has a second word there, after the bin's first words.
struct Sums {
  unsigned *words;
  Bits *histogram;
  int lanes, wideLanes;

  __device__ void add(int bin, int lane, Long value) const {
    if (!words) {
      atomicAdd(histogram + (Long)bin * lanes + lane, (Bits)value);
      return;
    }
    unsigned *low = words + bin * (lanes + wideLanes) + lane;
    if (lane >= wideLanes) {
      atomicAdd(low, (unsigned)value);
      return;
    }
    const unsigned before = atomicAdd(low, (unsigned)value);
    const unsigned high = (unsigned)((Bits)value >> 32) + (before + (unsigned)value < before);
    if (high != 0) atomicAdd(low + lanes, high);
  }

  __device__ void flush(int cell) const {
    const int lane = cell % lanes;
    const unsigned *low = words + cell / lanes * (lanes + wideLanes) + lane;
    const Bits sum = *low | (lane < wideLanes ? (Bits)low[lanes] << 32 : 0);
    if (sum != 0) atomicAdd(histogram + cell, sum);
  }
};

// A thread block takes a chunk, and some of its slots. Neighbouring threads take one row's slots, so
// they read the same bytes, and never add to the same bin.
template <class Bin>
__global__ void __launch_bounds__(512)
    countRows(BINNED_ROWS, const Batch *table, const int *__restrict__ entries, int slotsPerPass,
              bool mayShare, Bits *histograms) {
  constexpr int AHEAD = 4;
  extern __shared__ unsigned shared[];
  const Chunk chunk = table->at<Chunk>(table->countedChunks)[blockIdx.x];
  const Node &node = table->node(chunk.node);
  const int lanes = table->lanes, wideLanes = table->wideLanes;
  const bool classes = table->classes > 0, weighted = table->weighted;
  const double centre = table->centre, weightScale = table->weightScale, sumScale = table->sumScale;
  entries += node.start + chunk.from;
  for (Long from = (Long)blockIdx.y * slotsPerPass; from < node.slotCount;
       from += (Long)gridDim.y * slotsPerPass) {
    const Slot *slots = table->at<Slot>(node.slots) + from;
    const int count = min((Long)slotsPerPass, node.slotCount - from);
    const int binCount = slots[count - 1].firstBin + slots[count - 1].bins - slots[0].firstBin;
    // For few rows, clearing and adding up the shared bins would be most of the work.
    const bool shares = mayShare && chunk.rows * count >= binCount;
    const Sums sums{shares ? shared : nullptr,
                    histograms + (node.firstBin + slots[0].firstBin) * lanes, lanes, wideLanes};
    for (int i = threadIdx.x; shares && i < binCount * (lanes + wideLanes); i += blockDim.x) {
      shared[i] = 0;
    }
    __syncthreads();
    const int groups = blockDim.x / count, group = threadIdx.x / count;
    const int column = slots[threadIdx.x % count].column;
    const int firstBin = slots[threadIdx.x % count].firstBin - slots[0].firstBin;
    for (int i = group; group < groups && i < chunk.rows; i += AHEAD * groups) {
      int bin[AHEAD];
      double target[AHEAD], weight[AHEAD];
#pragma unroll
      for (int k = 0; k < AHEAD; k++) {
        const Long row = entries[min(i + k * groups, chunk.rows - 1)];
        bin[k] = firstBin + (column < 0 ? 0 : __ldg(bins + row * width + column));
        target[k] = __ldg(targets + row);
        weight[k] = weighted ? __ldg(weights + row) : 1;
      }
#pragma unroll
      for (int k = 0; k < AHEAD; k++) {
        if (i + k * groups >= chunk.rows) break;
        sums.add(bin[k], classes ? (int)target[k] : WEIGHT,
                 weighted ? __double2ll_rn(weight[k] * weightScale) : 1);
        if (!classes) {
          sums.add(bin[k], SUM, __double2ll_rn(weight[k] * (target[k] - centre) * sumScale));
        }
        if (weighted) sums.add(bin[k], lanes - 1, 1);
      }
    }
    __syncthreads();
    for (int cell = threadIdx.x; shares && cell < binCount * lanes; cell += blockDim.x) {
      sums.flush(cell);
    }
    __syncthreads();
  }
}

// Each of the nodes that were not built has `cells` integers.
template <class Bin>
__global__ void subtractBins(const Batch *table, Long cells, const Long *parents, Long *histograms) {
  const Long index = table->built + THREAD / cells, cell = THREAD % cells, lanes = table->lanes;
  if (index >= table->nodes) return;
  const Node &node = table->node(index);
  histograms[node.firstBin * lanes + cell] =
      parents[node.parentBin * lanes + cell] - histograms[node.siblingBin * lanes + cell];
}

__device__ double weightOf(const Batch &batch, const Long *sums) {
  double weight = batch.classes == 0 ? sums[WEIGHT] : 0;
  for (int c = 0; c < batch.classes; c++) {
    weight += (double)sums[c];
  }
  return weight / batch.weightScale;
}

__device__ double meanOf(const Batch &batch, const Long *sums) {
  return (double)sums[SUM] / batch.sumScale / weightOf(batch, sums);
}

__device__ Long rowsOf(const Batch &batch, const Long *sums) {
  Long rows = 0;
  for (int lane = batch.wideLanes; lane < batch.lanes; lane++) {
    rows += sums[lane];
  }
  return rows;
}

__device__ double impurityOf(const Batch &batch, const Long *sums) {
  const double weight = weightOf(batch, sums) * batch.weightScale;
  double result = batch.entropy || weight == 0 ? 0 : 1;
  for (int c = 0; c < batch.classes; c++) {
    if (sums[c] != 0) {
      const double share = (double)sums[c] / weight;
      result -= share * (batch.entropy ? log(share) / log(2.0) : share);
    }
  }
  return result;
}

__device__ double gainOf(const Batch &batch, double impurity, const Long *left, const Long *right) {
  const double leftWeight = weightOf(batch, left), rightWeight = weightOf(batch, right);
  if (min(rowsOf(batch, left), rowsOf(batch, right)) < batch.minRows ||
      fmin(leftWeight, rightWeight) < batch.minWeight) {
    return NO_GAIN;
  }
  const double leftShare = leftWeight / (leftWeight + rightWeight);
  const double rightShare = rightWeight / (leftWeight + rightWeight);
  double gain;
  if (batch.classes > 0) {
    gain = impurity - leftShare * impurityOf(batch, left) - rightShare * impurityOf(batch, right);
  } else {
    const double apart =
        leftWeight == 0 || rightWeight == 0 ? 0 : meanOf(batch, left) - meanOf(batch, right);
    gain = leftShare * rightShare * apart * apart;
  }
  return gain >= batch.minGain ? gain : NO_GAIN;
}

// Shell's sort, since a thread has no room for another.
__device__ void sortCategories(const Batch &batch, const Long *sums, int count, double *centroids,
                               int *order) {
  for (int bin = 0; bin < count; bin++) {
    const Long *own = sums + bin * batch.lanes;
    order[bin] = bin;
    centroids[bin] = weightOf(batch, own) == 0 ? -NO_GAIN
                     : batch.classes == 0      ? meanOf(batch, own)
                     : batch.classes == 2      ? (double)own[1]
                                               : impurityOf(batch, own);
  }
  for (int gap = count; gap > 1;) {
    gap = gap < 5 ? 1 : (5 * gap - 1) / 11;
    for (int i = gap; i < count; i++) {
      const int bin = order[i];
      int j = i;
      for (; j >= gap; j -= gap) {
        const int other = order[j - gap];
        if (centroids[other] < centroids[bin] || (centroids[other] == centroids[bin] && other < bin)) {
          break;
        }
        order[j] = other;
      }
      order[j] = bin;
    }
  }
}

__device__ bool isLeft(const Slot &slot, int place, Long position) {
  return slot.kind == UNORDERED ? (position + 1) >> place & 1 : place <= position;
}

// A thread takes one part of the positions of one slot of one node. A slot with categories is left
// to its first part, which may have to sort them.
template <class Bin>
__global__ void searchSlots(const Batch *table, int parts, const Long *__restrict__ histograms,
                            double *centroids, int *order, Long *scratch, Found *found) {
  constexpr int FEW_LANES = 4;
  const Batch batch = *table;
  const Long search = THREAD / parts;
  const int part = THREAD % parts;
  if (search >= batch.nodes * batch.slots) return;
  const Node &node = table->node(search / batch.slots);
  if (search % batch.slots >= node.slotCount) return;
  const Slot slot = table->at<Slot>(node.slots)[search % batch.slots];
  const int positions = slot.kind == UNORDERED ? (1 << (slot.bins - 1)) - 1 : slot.bins - 1;
  const int each = slot.kind == CONTINUOUS ? (positions + parts - 1) / parts : positions;
  Found best{slot.kind == TOTAL ? 1 : NO_GAIN, 0};
  found[THREAD] = best;
  if (part * each >= positions) return;
  const Long first = node.firstBin + slot.firstBin;
  const Long *sums = histograms + first * batch.lanes, *totals = table->at<Long>(node.totals);
  if (slot.kind == ORDERED) sortCategories(batch, sums, slot.bins, centroids + first, order + first);
  // A thread's own memory is cached for writes too.
  Long own[2 * FEW_LANES];
  Long *left = batch.lanes <= FEW_LANES ? own : scratch + 2 * THREAD * batch.lanes;
  Long *right = left + batch.lanes;
  const double impurity = impurityOf(batch, totals);
  for (int lane = 0; lane < batch.lanes; lane++) {
    Long sum = 0;
#pragma unroll 8
    for (int bin = 0; bin < part * each; bin++) {
      sum += sums[bin * batch.lanes + lane];
    }
    left[lane] = sum;
  }
  for (int position = part * each; position < min(positions, (part + 1) * each); position++) {
    const Long bin = slot.kind == ORDERED ? order[first + position] : position;
    for (int lane = 0; lane < batch.lanes; lane++) {
      Long sum = 0;
      if (slot.kind == UNORDERED) {
        for (int i = 0; i < slot.bins; i++) {
          sum += isLeft(slot, i, position) ? sums[i * batch.lanes + lane] : 0;
        }
      } else {
        sum = left[lane] + sums[bin * batch.lanes + lane];
      }
      left[lane] = sum;
      right[lane] = totals[lane] - sum;
    }
    const double gain = gainOf(batch, impurity, left, right);
    if (gain > best.gain) best = {gain, position};
  }
  found[THREAD] = best;
}

// A warp takes one node. The results start as zeros.
template <class Bin>
__global__ void chooseSplits(const Batch *table, int parts, const Long *histograms,
                             const int *order, const Found *found, Long *results) {
  const Batch &batch = *table;
  const Long index = THREAD / WARP;
  const int lane = threadIdx.x % WARP;
  if (index >= batch.nodes) return;
  const Node &node = batch.node(index);
  found += index * batch.slots * parts;
  double gain = NO_GAIN;
  int best = 0;
  for (int i = lane; i < node.slotCount * parts; i += WARP) {
    if (found[i].gain > gain) {
      gain = found[i].gain;
      best = i;
    }
  }
  for (int step = WARP / 2; step > 0; step /= 2) {
    const double otherGain = __shfl_xor_sync(ALL_LANES, gain, step);
    const int other = __shfl_xor_sync(ALL_LANES, best, step);
    if (otherGain > gain || (otherGain == gain && other < best)) {
      gain = otherGain;
      best = other;
    }
  }
  Result *result = resultOf(batch, results, index);
  if (lane == 0) result->gain = gain;
  if (!(gain > 0)) return;
  const Long position = found[best].position;
  if (lane == 0) {
    result->slot = best / parts;
    result->position = position;
  }
  const Slot slot = batch.at<Slot>(node.slots)[best / parts];
  const Long first = node.firstBin + slot.firstBin;
  Bits *left = (Bits *)result->left(), *mask = left + batch.lanes;
  for (int i = lane; i < slot.bins; i += WARP) {
    if (!isLeft(slot, i, position)) continue;
    const int bin = slot.kind == ORDERED ? order[first + i] : i;
    for (int c = 0; c < batch.lanes; c++) {
      atomicAdd(left + c, (Bits)histograms[(first + bin) * batch.lanes + c]);
    }
    if (slot.kind == ORDERED || slot.kind == UNORDERED) atomicOr(mask + bin / 64, 1ULL << bin % 64);
  }
}

__device__ void addMoment(Long *moment, double term, double fine) {
  const double coarse = rint(term);
  moment[0] += (Long)coarse;
  moment[1] += __double2ll_rn((term - coarse) * fine);
}

// A thread block takes a chunk. The left rows fill the target from its start, and the right ones from
// its end.
template <class Bin>
__global__ void __launch_bounds__(256)
    moveRows(BINNED_ROWS, const Batch *table, int *entries, Long *results) {
  constexpr int ITEMS = 4;
  __shared__ unsigned counts[2];
  __shared__ Bits firsts[2];
  const Batch &batch = *table;
  const Chunk chunk = batch.at<Chunk>(batch.movedChunks)[blockIdx.x];
  const Node node = batch.node(chunk.node);
  Result *result = resultOf(batch, results, chunk.node);
  if (!(result->gain > 0)) return;
  const Slot slot = batch.at<Slot>(node.slots)[result->slot];
  const int position = result->position, lane = threadIdx.x % WARP;
  const Long *mask = result->left() + batch.lanes;
  const bool regression = batch.classes == 0, weighted = batch.weighted;
  const double centre = batch.centre, fine = batch.fine, weightScale = batch.weightScale;
  const double sumScale = batch.sumScale, squareScale = batch.squareScale;
  Long moments[MOMENTS] = {};
  for (int base = 0; base < chunk.rows; base += ITEMS * blockDim.x) {
    if (threadIdx.x < 2) counts[threadIdx.x] = 0;
    __syncthreads();
    int row[ITEMS], place[ITEMS];
    bool left[ITEMS], right[ITEMS];
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
      const int i = base + k * blockDim.x + threadIdx.x;
      row[k] = entries[node.start + chunk.from + min(i, chunk.rows - 1)];
      const int bin = slot.kind == TOTAL ? 0 : __ldg(bins + (Long)row[k] * width + slot.column);
      const bool goesLeft =
          slot.kind == CONTINUOUS || slot.kind == TOTAL ? bin <= position : has(mask, bin);
      left[k] = i < chunk.rows && goesLeft;
      right[k] = i < chunk.rows && !goesLeft;
    }
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
      const Bits lefts = __ballot_sync(ALL_LANES, left[k]);
      const Bits rights = __ballot_sync(ALL_LANES, right[k]);
      const int first = lane < 2 ? atomicAdd(counts + lane, __popcll(lane ? rights : lefts)) : 0;
      place[k] = __shfl_sync(ALL_LANES, first, left[k] ? 0 : 1) +
                 __popcll((left[k] ? lefts : rights) & ((1ULL << lane) - 1));
      if (regression && left[k]) {
        const double weight = weighted ? __ldg(weights + row[k]) : 1;
        const double away = __ldg(targets + row[k]) - centre;
        addMoment(moments, weight * weightScale, fine);
        addMoment(moments + 2, weight * away * sumScale, fine);
        addMoment(moments + 4, weight * away * away * squareScale, fine);
      }
    }
    __syncthreads();
    if (threadIdx.x < 2) {
      firsts[threadIdx.x] = atomicAdd(result->sizes + threadIdx.x, (Bits)counts[threadIdx.x]);
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < ITEMS; k++) {
      if (left[k]) entries[node.target + firsts[0] + place[k]] = row[k];
      if (right[k]) entries[node.target + node.size - 1 - firsts[1] - place[k]] = row[k];
    }
  }
#pragma unroll
  for (int i = 0; i < MOMENTS; i++) {
    const Long sum = regression ? sumOfWarp(moments[i]) : 0;
    if (lane == 0 && sum != 0) atomicAdd(result->moments + i, (Bits)sum);
  }
}

__device__ double labelOf(int loss, double stored) {
  return loss == LOGISTIC ? 2 * stored - 1 : stored;
}

template <class Bin>
__global__ void addTree(BINNED_ROWS, const Long *__restrict__ tree, bool hasTree, int loss) {
  enum { COLUMN, TEST, LEFT, NODE_WORDS };
  const Long row = THREAD;
  if (row >= rows) return;
  const double label = labelOf(loss, labels[row]);
  if (!hasTree) {
    margins[row] = 0;
    targets[row] = label;
    return;
  }
  const Long *node = tree;
  while (node[COLUMN] >= 0) {
    const int bin = __ldg(bins + row * width + node[COLUMN]);
    const bool left = node[TEST] >= 0 ? bin <= node[TEST] : has(tree + ~node[TEST], bin);
    node = tree + node[LEFT] + (left ? 0 : NODE_WORDS);
  }
  const double margin = margins[row] + __longlong_as_double(node[TEST]);
  margins[row] = margin;
  targets[row] = loss == LOGISTIC  ? 4 * label / (1 + exp(2 * label * margin))
                 : loss == SQUARED ? 2 * (label - margin)
                 : label - margin < 0 ? -1 : 1;
}

template <class Bin>
__global__ void sumLosses(BINNED_ROWS, int loss, double scale, Bits *sums) {
  Long training = 0, validation = 0;
  double largest = 0;
  for (Long row = THREAD; row < rows; row += (Long)gridDim.x * blockDim.x) {
    const double label = labelOf(loss, labels[row]), weight = hasWeights ? weights[row] : 1;
    const double lead = 2 * label * margins[row], error = label - margins[row];
    const double term =
        fabs(weight) * (loss == LOGISTIC  ? 2 * (fmax(-lead, 0.0) + log1p(exp(-fabs(lead))))
                        : loss == SQUARED ? error * error
                                          : fabs(error));
    (__double_as_longlong(weight) < 0 ? validation : training) += __double2ll_rn(term * scale);
    largest = fmax(largest, term);
  }
  training = sumOfWarp(training);
  validation = sumOfWarp(validation);
  if (threadIdx.x % WARP == 0) {
    atomicAdd(sums, (Bits)training);
    atomicAdd(sums + 1, (Bits)validation);
  }
  raiseTo(sums + 2, largest);
}
