// What JnaHipRtc puts before each source: the parts of CUDA that Lockstep's kernels use and
// some release of HIP lacks. As macros, they also replace the functions of a release that has them.
#ifdef __AMDGCN__
#define __ldcs(address) __builtin_nontemporal_load(address)
// A warp's lanes always run together, so only the order of their memory accesses is at stake.
#define __syncwarp(...)                                   \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), \
   __builtin_amdgcn_wave_barrier(),                       \
   __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#endif

// The sizes of a kernel's parameters, which HIP does not report. They appear in the symbol of
// lockstepParameters<decltype(lockstepSizesOf(kernel))>.
template <int...> struct LockstepSizes {};
template <class... Parameters>
__device__ LockstepSizes<sizeof(Parameters)...> lockstepSizesOf(void (*)(Parameters...));
template <class> __global__ void lockstepParameters() {}
#line 1
