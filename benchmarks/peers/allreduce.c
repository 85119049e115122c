/*
 * One rank of AllReduceLatency, straight from C on a blocking communicator. Arguments: a rendezvous
 * file, the rank, the ranks, then for each size bytes:warm-up calls:timed calls:lone calls.
 */
#include <cuda_runtime.h>
#include <nccl.h>
#include <unistd.h>

#include "timing.h"

struct call {
  void *input;
  void *output;
  size_t count;
  cudaStream_t stream;
};

static void time_one(ncclComm_t comm, struct call call, double *started, double *ended) {
  double start = now_micros();
  CHECK(ncclAllReduce(call.input, call.output, call.count, ncclFloat32, ncclSum, comm, call.stream));
  *started = now_micros() - start;
  CHECK(cudaStreamSynchronize(call.stream));
  *ended = now_micros() - start;
}

/* Rank 0 writes the id, and the others read until the file holds all of it. */
static ncclUniqueId share_id(const char *path, int rank) {
  ncclUniqueId id;
  if (rank == 0) {
    CHECK(ncclGetUniqueId(&id));
  }
  for (size_t done = 0; done == 0; usleep(1000)) {
    FILE *file = fopen(path, rank == 0 ? "wb" : "rb");
    if (file == NULL) {
      CHECK(rank == 0);
      continue;
    }
    if (rank == 0) {
      done = fwrite(&id, sizeof id, 1, file);
    } else {
      done = fread(&id, sizeof id, 1, file);
    }
    int closed = fclose(file);
    CHECK(closed);
  }
  return id;
}

int main(int argc, char **argv) {
  if (argc < 5) {
    fprintf(stderr, "Expected a file, the rank, the ranks and sizes.\n");
    return 2;
  }
  int rank = atoi(argv[2]);
  int ranks = atoi(argv[3]);
  int devices;
  ncclComm_t comm;
  ncclComm_t alone;
  struct call call;
  CHECK(cudaGetDeviceCount(&devices));
  CHECK(cudaSetDevice(rank % devices));
  CHECK(ncclCommInitRank(&comm, ranks, share_id(argv[1], rank), rank));
  CHECK(ncclCommSplit(comm, rank, 0, &alone, NULL));
  CHECK(cudaStreamCreateWithFlags(&call.stream, cudaStreamNonBlocking));
  for (int i = 4; i < argc; i++) {
    size_t bytes;
    int warm_up;
    int calls;
    int lone_calls;
    if (sscanf(argv[i], "%zu:%d:%d:%d", &bytes, &warm_up, &calls, &lone_calls) != 4 || calls < 1) {
      fprintf(stderr, "Expected bytes:warm-up calls:timed calls:lone calls, not %s\n", argv[i]);
      return 2;
    }
    void *spare;
    CHECK(cudaMalloc(&call.input, bytes));
    CHECK(cudaMalloc(&spare, bytes));
    CHECK(cudaMemsetAsync(call.input, 1, bytes, call.stream));
    call.output = ranks == 1 ? spare : call.input;
    call.count = bytes / sizeof(float);
    double *started = new_times(calls);
    double *ended = new_times(calls);
    for (int n = 0; n < warm_up; n++) {
      for (int lone = 0; lone < lone_calls; lone++) {
        time_one(alone, call, started, ended);
      }
      time_one(comm, call, started, ended);
    }
    for (int n = 0; n < calls; n++) {
      time_one(comm, call, started + n, ended + n);
    }
    double start = median(started, calls);
    double whole = median(ended, calls);
    if (rank == 0) {
      printf("RESULT start/%zu %.3f\nRESULT whole/%zu %.3f\n", bytes, start, bytes, whole);
    }
    CHECK(cudaFree(call.input));
    CHECK(cudaFree(spare));
  }
  CHECK(cudaStreamDestroy(call.stream));
  CHECK(ncclCommDestroy(alone));
  CHECK(ncclCommDestroy(comm));
  return 0;
}
