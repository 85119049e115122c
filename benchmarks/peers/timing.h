/* What the peers in C share: checks of result codes, a clock and a median. */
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

static double *new_times(int count) {
  double *times = (double *)malloc(sizeof(double) * (size_t)count);
  CHECK(times == NULL);
  return times;
}

static int ascending(const void *a, const void *b) {
  double difference = *(const double *)a - *(const double *)b;
  return (difference > 0) - (difference < 0);
}

/* Frees the times. */
static double median(double *times, int count) {
  qsort(times, (size_t)count, sizeof(double), ascending);
  double middle = times[count / 2];
  free(times);
  return middle;
}
