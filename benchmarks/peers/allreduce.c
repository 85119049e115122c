/* AllReduceLatency on one rank, straight from C. Arguments: bytes:warm-up calls:timed calls ... */
#include <cuda_runtime.h>
#include <nccl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define CHECK(call) check((int)(call), #call)

static void check(int result, const char *call) {
  if (result != 0) {
    fprintf(stderr, "%s returned %d\n", call, result);
    exit(1);
  }
}

static double now_micros(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int ascending(const void *a, const void *b) {
  double difference = *(const double *)a - *(const double *)b;
  return (difference > 0) - (difference < 0);
}

static double median_micros(ncclComm_t comm, cudaStream_t stream, size_t bytes, int warm_up,
                            int calls) {
  void *input;
  void *output;
  double *times = malloc(sizeof(double) * (size_t)(warm_up + calls));
  if (times == NULL) {
    perror("malloc");
    exit(1);
  }
  CHECK(cudaMalloc(&input, bytes));
  CHECK(cudaMalloc(&output, bytes));
  CHECK(cudaMemsetAsync(input, 1, bytes, stream));
  for (int call = 0; call < warm_up + calls; call++) {
    double start = now_micros();
    CHECK(ncclAllReduce(input, output, bytes / sizeof(float), ncclFloat32, ncclSum, comm, stream));
    CHECK(cudaStreamSynchronize(stream));
    times[call] = now_micros() - start;
  }
  qsort(times + warm_up, (size_t)calls, sizeof(double), ascending);
  double median = times[warm_up + calls / 2];
  CHECK(cudaFree(input));
  CHECK(cudaFree(output));
  free(times);
  return median;
}

int main(int argc, char **argv) {
  const int device = 0;
  ncclComm_t comm;
  cudaStream_t stream;
  CHECK(ncclCommInitAll(&comm, 1, &device));
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  for (int i = 1; i < argc; i++) {
    size_t bytes;
    int warm_up;
    int calls;
    if (sscanf(argv[i], "%zu:%d:%d", &bytes, &warm_up, &calls) != 3 || warm_up < 0 || calls < 1) {
      fprintf(stderr, "Expected bytes:warm-up calls:timed calls, not %s\n", argv[i]);
      return 2;
    }
    printf("RESULT %zu %.3f\n", bytes, median_micros(comm, stream, bytes, warm_up, calls));
  }
  CHECK(cudaStreamDestroy(stream));
  CHECK(ncclCommDestroy(comm));
  return 0;
}
