// The CUDA layer of <acxxel/kernel.h>.

#ifndef ACXXEL_KERNEL_CUDA_H
#define ACXXEL_KERNEL_CUDA_H

#define ACXXEL_TARGET_CUDA 1
#define ACXXEL_HAS_DOUBLE 1

#ifdef __CUDACC_RTC__
// The same types as <cuda/std/cstdint> declares, so that both can be included.
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long long uint64_t;
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)
#endif
#ifndef FLT_MAX
#define FLT_MAX 3.40282346638528859812e+38F
#define FLT_MIN 1.17549435082228750797e-38F
#define FLT_EPSILON 1.1920928955078125e-7F
#define DBL_MAX 1.79769313486231570815e+308
#define DBL_MIN 2.22507385850720138309e-308
#define DBL_EPSILON 2.22044604925031308085e-16
#endif
#else
#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#endif

// Not extern "C": the mangled name tells a checked launch the types.
#define ACXXEL_KERNEL __global__
#define ACXXEL_FUNCTION static __device__ inline
#define ACXXEL_BLOCK_SIZE(X, Y, Z) __launch_bounds__((X) * (Y) * (Z))
#define ACXXEL_GLOBAL
#define ACXXEL_LOCAL
#define ACXXEL_RESTRICT __restrict__
#define ACXXEL_CONSTANT static __constant__ const
#define ACXXEL_SHARED __shared__
#define ACXXEL_SHARED_ARRAY(Type) AcxxelSharedArray<Type>

/// A kernel's share of the dynamic shared memory, which acts as a pointer.
template <typename AcxT> struct AcxxelSharedArray {
  unsigned AcxOffset; ///< In bytes.

  __device__ operator AcxT *() const {
    extern __shared__ __align__(16) unsigned char AcxxelSharedBytes[];
    return reinterpret_cast<AcxT *>(AcxxelSharedBytes + AcxOffset);
  }
  __device__ AcxT *operator->() const { return *this; }
};

// Without naming the members, for which the program may have macros.
ACXXEL_FUNCTION uint32_t acxxelSide(uint3 AcxSides, unsigned AcxAxis) {
  uint32_t AcxAll[3];
  memcpy(AcxAll, &AcxSides, sizeof(AcxAll));
  return AcxAxis == 0 ? AcxAll[0] : AcxAxis == 1 ? AcxAll[1] : AcxAll[2];
}

ACXXEL_FUNCTION uint32_t acxxelLocalId(unsigned AcxAxis) {
  return acxxelSide(threadIdx, AcxAxis);
}
ACXXEL_FUNCTION uint32_t acxxelLocalSize(unsigned AcxAxis) {
  return acxxelSide(blockDim, AcxAxis);
}
ACXXEL_FUNCTION uint32_t acxxelGroupId(unsigned AcxAxis) {
  return acxxelSide(blockIdx, AcxAxis);
}
ACXXEL_FUNCTION uint32_t acxxelGroupCount(unsigned AcxAxis) {
  return acxxelSide(gridDim, AcxAxis);
}
// Stored in 32 bits, these two compile to 32-bit arithmetic.
ACXXEL_FUNCTION size_t acxxelGlobalId(unsigned AcxAxis) {
  return size_t(acxxelGroupId(AcxAxis)) * acxxelLocalSize(AcxAxis) +
         acxxelLocalId(AcxAxis);
}
ACXXEL_FUNCTION size_t acxxelGlobalSize(unsigned AcxAxis) {
  return size_t(acxxelGroupCount(AcxAxis)) * acxxelLocalSize(AcxAxis);
}

ACXXEL_FUNCTION void acxxelBarrier() { __syncthreads(); }
ACXXEL_FUNCTION void acxxelMemoryFence() { __threadfence(); }

/// The types in which CUDA's atomics take a T: one that compares like it, and
/// one that wraps like it.
template <typename AcxT, typename AcxO = AcxT, typename AcxW = AcxT>
struct AcxxelAtomicAs {
  typedef AcxT AcxValue;
  typedef AcxO AcxOrdered;
  typedef AcxW AcxWrapping;
};
template <typename AcxT> struct AcxxelAtomic : AcxxelAtomicAs<AcxT> {};
template <>
struct AcxxelAtomic<long>
    : AcxxelAtomicAs<long, long long, unsigned long long> {};
template <>
struct AcxxelAtomic<long long>
    : AcxxelAtomicAs<long long, long long, unsigned long long> {};
template <>
struct AcxxelAtomic<unsigned long>
    : AcxxelAtomicAs<unsigned long, unsigned long long, unsigned long long> {};

#define ACXXEL_ATOMIC(Name, Native, Form)                                      \
  template <typename AcxT>                                                     \
  ACXXEL_FUNCTION AcxT Name(                                                   \
      volatile AcxT *AcxPlace,                                                 \
      typename AcxxelAtomic<AcxT>::AcxValue AcxOperand) {                      \
    typedef typename AcxxelAtomic<AcxT>::Form AcxWord;                         \
    return AcxT(                                                               \
        Native(reinterpret_cast<AcxWord *>(const_cast<AcxT *>(AcxPlace)),      \
               AcxWord(AcxOperand)));                                          \
  }
ACXXEL_ATOMIC(acxxelAtomicAdd, atomicAdd, AcxWrapping)
ACXXEL_ATOMIC(acxxelAtomicMin, atomicMin, AcxOrdered)
ACXXEL_ATOMIC(acxxelAtomicMax, atomicMax, AcxOrdered)
ACXXEL_ATOMIC(acxxelAtomicAnd, atomicAnd, AcxWrapping)
ACXXEL_ATOMIC(acxxelAtomicOr, atomicOr, AcxWrapping)
ACXXEL_ATOMIC(acxxelAtomicXor, atomicXor, AcxWrapping)
ACXXEL_ATOMIC(acxxelAtomicExchange, atomicExch, AcxWrapping)
#undef ACXXEL_ATOMIC

template <typename AcxT>
ACXXEL_FUNCTION AcxT acxxelAtomicCompareExchange(
    volatile AcxT *AcxPlace, typename AcxxelAtomic<AcxT>::AcxValue AcxExpected,
    typename AcxxelAtomic<AcxT>::AcxValue AcxDesired) {
  typedef typename AcxxelAtomic<AcxT>::AcxWrapping AcxWord;
  return AcxT(
      atomicCAS(reinterpret_cast<AcxWord *>(const_cast<AcxT *>(AcxPlace)),
                AcxWord(AcxExpected), AcxWord(AcxDesired)));
}

ACXXEL_FUNCTION uint32_t acxxelPopCount(uint32_t AcxBits) {
  return uint32_t(__popc(AcxBits));
}
ACXXEL_FUNCTION uint32_t acxxelLeadingZeros(uint32_t AcxBits) {
  return uint32_t(__clz(int(AcxBits)));
}
ACXXEL_FUNCTION uint32_t acxxelMulHigh(uint32_t AcxA, uint32_t AcxB) {
  return __umulhi(AcxA, AcxB);
}
ACXXEL_FUNCTION uint32_t acxxelFloatToBits(float AcxValue) {
  return __float_as_uint(AcxValue);
}
ACXXEL_FUNCTION float acxxelBitsToFloat(uint32_t AcxBits) {
  return __uint_as_float(AcxBits);
}

#endif
