/*
 * GraphLoop, straight from C. Arguments: the warm-up loops call by call, those as a graph, and the
 * timed loops.
 */
#include <cuda_runtime.h>
#include <nccl.h>

#include "timing.h"

constexpr int STEPS = 100;
constexpr int COUNT = 256;

__global__ void step(const float *x, float *y) { y[threadIdx.x] = x[threadIdx.x] + 1; }

template <typename Loop>
static void report(const char *name, Loop loop, cudaStream_t stream, int warm_up, int loops) {
  double *times = new_times(loops);
  for (int i = -warm_up; i < loops; i++) {
    double start = now_micros();
    loop();
    CHECK(cudaStreamSynchronize(stream));
    times[i < 0 ? 0 : i] = now_micros() - start;
  }
  printf("RESULT %s %.3f\n", name, median(times, loops));
}

int main(int argc, char **argv) {
  if (argc != 4 || atoi(argv[3]) < 1) {
    fprintf(stderr, "Expected two counts of warm-up loops, and the timed loops.\n");
    return 2;
  }
  const int device = 0;
  ncclComm_t comm;
  cudaStream_t stream;
  float *x;
  float *y;
  CHECK(ncclCommInitAll(&comm, 1, &device));
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CHECK(cudaMalloc(&x, COUNT * sizeof(float)));
  CHECK(cudaMalloc(&y, COUNT * sizeof(float)));
  CHECK(cudaMemsetAsync(x, 0, COUNT * sizeof(float), stream));
  auto loop = [&] {
    for (int i = 0; i < STEPS; i++) {
      step<<<1, COUNT, 0, stream>>>(x, y);
      CHECK(ncclAllReduce(y, x, COUNT, ncclFloat32, ncclSum, comm, stream));
    }
  };
  report("eager", loop, stream, atoi(argv[1]), atoi(argv[3]));
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  loop();
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  auto launch = [&] { CHECK(cudaGraphLaunch(executable, stream)); };
  report("graph", launch, stream, atoi(argv[2]), atoi(argv[3]));
  CHECK(cudaGraphExecDestroy(executable));
  CHECK(cudaGraphDestroy(graph));
  CHECK(ncclCommDestroy(comm));
  return 0;
}
