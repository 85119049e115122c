// For tests on NVIDIA's GPUs: the functions of HIP, hipRTC and hipBLAS that Lockstep calls, each
// forwarded to CUDA. It needs no header of either vendor, and finds NVIDIA's libraries through
// LD_LIBRARY_PATH. The result codes that Lockstep tells apart are the same in both.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// On x86-64 an int or a pointer takes one register or one word of the stack, so Word serves for both.
typedef long Word;
typedef Word (*Function)();

static Function find(const char *library, const char *name) {
  void *opened = dlopen(library, RTLD_NOW);
  void *found = opened ? dlsym(opened, name) : NULL;
  if (!found) {
    fprintf(stderr, "hip_over_cuda: %s\n", dlerror());
    abort();
  }
  return (Function)found;
}

#define IN(library, name)                          \
  ({                                               \
    static Function known;                         \
    known ? known : (known = find(library, name)); \
  })
#define CUDA(name) IN("libcuda.so.1", #name)
#define NVRTC(name) IN("libnvrtc.so.13", "nvrtc" #name)
#define CUBLAS(name) IN("libcublas.so.13", "cublas" #name)

// A function whose twin takes the same arguments, of which there are at most six.
#define SAME(name, twin) \
  Word name(Word a, Word b, Word c, Word d, Word e, Word f) { return twin(a, b, c, d, e, f); }

SAME(hipDriverGetVersion, CUDA(cuDriverGetVersion))
SAME(hipInit, CUDA(cuInit))
SAME(hipDeviceGetName, CUDA(cuDeviceGetName))
SAME(hipDeviceGetPCIBusId, CUDA(cuDeviceGetPCIBusId))
SAME(hipMemGetInfo, CUDA(cuMemGetInfo_v2))
SAME(hipMemPoolCreate, CUDA(cuMemPoolCreate))
SAME(hipMemPoolSetAttribute, CUDA(cuMemPoolSetAttribute))
SAME(hipMemPoolGetAttribute, CUDA(cuMemPoolGetAttribute))
SAME(hipMemPoolTrimTo, CUDA(cuMemPoolTrimTo))
SAME(hipMemPoolDestroy, CUDA(cuMemPoolDestroy))
SAME(hipMallocFromPoolAsync, CUDA(cuMemAllocFromPoolAsync))
SAME(hipFreeAsync, CUDA(cuMemFreeAsync))
SAME(hipHostMalloc, CUDA(cuMemHostAlloc))
SAME(hipHostFree, CUDA(cuMemFreeHost))
SAME(hipHostRegister, CUDA(cuMemHostRegister_v2))
SAME(hipHostUnregister, CUDA(cuMemHostUnregister))
SAME(hipPointerGetAttribute, CUDA(cuPointerGetAttribute))
SAME(hipMemGetAddressRange, CUDA(cuMemGetAddressRange_v2))
SAME(hipMemsetAsync, CUDA(cuMemsetD8Async))
SAME(hipStreamCreateWithFlags, CUDA(cuStreamCreate))
SAME(hipStreamQuery, CUDA(cuStreamQuery))
SAME(hipStreamSynchronize, CUDA(cuStreamSynchronize))
SAME(hipStreamDestroy, CUDA(cuStreamDestroy_v2))
SAME(hipStreamWaitEvent, CUDA(cuStreamWaitEvent))
SAME(hipStreamGetDevice, CUDA(cuStreamGetDevice))
SAME(hipEventCreateWithFlags, CUDA(cuEventCreate))
SAME(hipEventElapsedTime, CUDA(cuEventElapsedTime))
SAME(hipEventRecord, CUDA(cuEventRecord))
SAME(hipEventQuery, CUDA(cuEventQuery))
SAME(hipEventDestroy, CUDA(cuEventDestroy_v2))
SAME(hipModuleLoadData, CUDA(cuModuleLoadData))
SAME(hipFuncGetAttribute, CUDA(cuFuncGetAttribute))
SAME(hipModuleUnload, CUDA(cuModuleUnload))
SAME(hipStreamBeginCapture, CUDA(cuStreamBeginCapture_v2))
SAME(hipStreamEndCapture, CUDA(cuStreamEndCapture))
SAME(hipGraphInstantiateWithFlags, CUDA(cuGraphInstantiateWithFlags))
SAME(hipGraphLaunch, CUDA(cuGraphLaunch))
SAME(hipGraphExecDestroy, CUDA(cuGraphExecDestroy))
SAME(hipGraphDestroy, CUDA(cuGraphDestroy))

enum { INVALID_VALUE = 1, MAX_GPUS = 64 };

// CUDA's numbers for the attributes of a device and of a function.
enum { WARP_SIZE = 10, MAJOR = 75, MINOR = 76, SAME_ADDRESS = 91, MAX_SHARED = 97, POOLS = 115 };
enum { STATIC_SHARED = 1, MAX_DYNAMIC_SHARED = 8 };

const char *hipGetErrorName(int error) {
  const char *name = "unknown";
  CUDA(cuGetErrorName)(error, &name);
  return name;
}

const char *hipGetErrorString(int error) {
  const char *text = "unknown";
  CUDA(cuGetErrorString)(error, &text);
  return text;
}

int hipGetLastError(void) { return 0; }

int hipGetDeviceCount(int *count) {
  const int result = CUDA(cuInit)(0);
  return result ? result : CUDA(cuDeviceGetCount)(count);
}

int hipGetDevice(int *device) {
  if ((int)CUDA(cuCtxGetDevice)(device)) *device = 0;
  return 0;
}

// As in HIP, a device's context lasts as long as the process.
int hipSetDevice(int device) {
  static void *contexts[MAX_GPUS];
  if (device < 0 || device >= MAX_GPUS) return INVALID_VALUE;
  const int result = contexts[device] ? 0 : CUDA(cuDevicePrimaryCtxRetain)(contexts + device, device);
  return result ? result : CUDA(cuCtxSetCurrent)(contexts[device]);
}

int hipDeviceGetUuid(char *uuid, int device) {
  unsigned long bits[2] = {0};
  char text[17];
  const int result = CUDA(cuDeviceGetUuid_v2)(bits, device);
  snprintf(text, sizeof text, "%016lx", bits[0]);
  memcpy(uuid, text, 16);
  return result;
}

int hipDeviceGetAttribute(int *value, int attribute, int device) {
  const int own = attribute == 4    ? SAME_ADDRESS
                  : attribute == 74 ? MAX_SHARED
                  : attribute == 87 ? WARP_SIZE
                  : attribute == 88 ? POOLS
                                    : -1;
  return CUDA(cuDeviceGetAttribute)(value, own, device);
}

// It writes only gcnArchName.
int hipGetDevicePropertiesR0600(char *properties, int device) {
  int major = 0, minor = 0;
  CUDA(cuDeviceGetAttribute)(&major, MAJOR, device);
  const int result = CUDA(cuDeviceGetAttribute)(&minor, MINOR, device);
  snprintf(properties + 1160, 256, "sm_%d%d", major, minor);
  return result;
}

int hipMemcpyAsync(Word to, Word from, Word bytes, int kind, Word stream) {
  return kind == 4 ? CUDA(cuMemcpyAsync)(to, from, bytes, stream) : INVALID_VALUE;
}

// In HIP a kernel may use all shared memory without asking.
int hipModuleGetFunction(Word *function, Word module, const char *name) {
  int device = 0, most = 0, used = 0;
  const int result = CUDA(cuModuleGetFunction)(function, module, name);
  if (result) return result;
  hipGetDevice(&device);
  CUDA(cuDeviceGetAttribute)(&most, MAX_SHARED, device);
  CUDA(cuFuncGetAttribute)(&used, STATIC_SHARED, *function);
  return CUDA(cuFuncSetAttribute)(*function, MAX_DYNAMIC_SHARED, most - used);
}

int hipModuleLaunchKernel(Word function, int gridX, int gridY, int gridZ, int x, int y, int z,
                          int shared, Word stream, Word arguments, Word extra) {
  return CUDA(cuLaunchKernel)(function, gridX, gridY, gridZ, x, y, z, shared, stream, arguments, extra);
}

SAME(hiprtcGetErrorString, NVRTC(GetErrorString))
SAME(hiprtcCreateProgram, NVRTC(CreateProgram))
SAME(hiprtcAddNameExpression, NVRTC(AddNameExpression))
SAME(hiprtcGetLoweredName, NVRTC(GetLoweredName))
SAME(hiprtcGetProgramLogSize, NVRTC(GetProgramLogSize))
SAME(hiprtcGetProgramLog, NVRTC(GetProgramLog))
SAME(hiprtcGetCodeSize, NVRTC(GetCUBINSize))
SAME(hiprtcGetCode, NVRTC(GetCUBIN))
SAME(hiprtcDestroyProgram, NVRTC(DestroyProgram))

int hiprtcCompileProgram(Word program, int count, const char *const *options) {
  const char *own[count + 1];
  char architecture[64];
  int kept = 0;
  for (int i = 0; i < count; i++) {
    if (!strncmp(options[i], "--offload-arch=", 15)) {
      snprintf(architecture, sizeof architecture, "--gpu-architecture=%s", options[i] + 15);
      own[kept++] = architecture;
    } else if (!strcmp(options[i], "-ffp-contract=off")) {
      own[kept++] = "--fmad=false";
    } else if (strcmp(options[i], "-ffp-contract=on")) {
      own[kept++] = options[i];
    }
  }
  return NVRTC(CompileProgram)(program, kept, own);
}

SAME(hipblasStatusToString, CUBLAS(GetStatusString))
SAME(hipblasCreate, CUBLAS(Create_v2))
SAME(hipblasSetStream, CUBLAS(SetStream_v2))
SAME(hipblasSetAtomicsMode, CUBLAS(SetAtomicsMode))
SAME(hipblasDestroy, CUBLAS(Destroy_v2))

// hipBLAS has CBLAS's numbers, and cuBLAS counts from 0, with the lower triangle first.
#define OP(op) ((op) - 111)
#define HALF(half) (122 - (half))
#define DIAGONAL(diagonal) ((diagonal) - 131)
#define SIDE(side) ((side) - 141)

#define BLAS(T)                                                                                    \
  int hipblas##T##gemm(Word handle, int opA, int opB, int m, int n, int k, Word alpha, Word a,     \
                       int lda, Word b, int ldb, Word beta, Word c, int ldc) {                     \
    return IN("libcublas.so.13", "cublas" #T "gemm_v2")(handle, OP(opA), OP(opB), m, n, k, alpha,  \
                                                        a, lda, b, ldb, beta, c, ldc);             \
  }                                                                                                \
  int hipblas##T##gemv(Word handle, int op, int m, int n, Word alpha, Word a, int lda, Word x,     \
                       int incx, Word beta, Word y, int incy) {                                    \
    return IN("libcublas.so.13", "cublas" #T "gemv_v2")(handle, OP(op), m, n, alpha, a, lda, x,    \
                                                        incx, beta, y, incy);                      \
  }                                                                                                \
  int hipblas##T##syrk(Word handle, int half, int op, int n, int k, Word alpha, Word a, int lda,   \
                       Word beta, Word c, int ldc) {                                               \
    return IN("libcublas.so.13", "cublas" #T "syrk_v2")(handle, HALF(half), OP(op), n, k, alpha,   \
                                                        a, lda, beta, c, ldc);                     \
  }                                                                                                \
  int hipblas##T##trsm(Word handle, int side, int half, int op, int diagonal, int m, int n,        \
                       Word alpha, Word a, int lda, Word b, int ldb) {                             \
    return IN("libcublas.so.13", "cublas" #T "trsm_v2")(                                           \
        handle, SIDE(side), HALF(half), OP(op), DIAGONAL(diagonal), m, n, alpha, a, lda, b, ldb);  \
  }
BLAS(S)
BLAS(D)
