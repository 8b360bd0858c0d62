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
template <typename T> struct AcxxelSharedArray {
  unsigned Offset; ///< In bytes.

  __device__ operator T *() const {
    extern __shared__ __align__(16) unsigned char AcxxelSharedBytes[];
    return reinterpret_cast<T *>(AcxxelSharedBytes + Offset);
  }
  __device__ T *operator->() const { return *this; }
};

#define ACXXEL_AXIS(Vector, Axis)                                              \
  ((Axis) == 0 ? Vector.x : (Axis) == 1 ? Vector.y : Vector.z)

ACXXEL_FUNCTION uint32_t acxxelLocalId(unsigned Axis) {
  return ACXXEL_AXIS(threadIdx, Axis);
}
ACXXEL_FUNCTION uint32_t acxxelLocalSize(unsigned Axis) {
  return ACXXEL_AXIS(blockDim, Axis);
}
ACXXEL_FUNCTION uint32_t acxxelGroupId(unsigned Axis) {
  return ACXXEL_AXIS(blockIdx, Axis);
}
ACXXEL_FUNCTION uint32_t acxxelGroupCount(unsigned Axis) {
  return ACXXEL_AXIS(gridDim, Axis);
}
// Stored in 32 bits, these two compile to 32-bit arithmetic.
ACXXEL_FUNCTION size_t acxxelGlobalId(unsigned Axis) {
  return size_t(acxxelGroupId(Axis)) * acxxelLocalSize(Axis) +
         acxxelLocalId(Axis);
}
ACXXEL_FUNCTION size_t acxxelGlobalSize(unsigned Axis) {
  return size_t(acxxelGroupCount(Axis)) * acxxelLocalSize(Axis);
}

#undef ACXXEL_AXIS

ACXXEL_FUNCTION void acxxelBarrier() { __syncthreads(); }
ACXXEL_FUNCTION void acxxelMemoryFence() { __threadfence(); }

/// The types in which CUDA's atomics take a T: one that compares like it, and
/// one that wraps like it.
template <typename T, typename O = T, typename W = T> struct AcxxelAtomicAs {
  typedef T Value;
  typedef O Ordered;
  typedef W Wrapping;
};
template <typename T> struct AcxxelAtomic : AcxxelAtomicAs<T> {};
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
  template <typename T>                                                        \
  ACXXEL_FUNCTION T Name(volatile T *Place,                                    \
                         typename AcxxelAtomic<T>::Value Operand) {            \
    typedef typename AcxxelAtomic<T>::Form Word;                               \
    return T(Native(reinterpret_cast<Word *>(const_cast<T *>(Place)),          \
                    Word(Operand)));                                           \
  }
ACXXEL_ATOMIC(acxxelAtomicAdd, atomicAdd, Wrapping)
ACXXEL_ATOMIC(acxxelAtomicMin, atomicMin, Ordered)
ACXXEL_ATOMIC(acxxelAtomicMax, atomicMax, Ordered)
ACXXEL_ATOMIC(acxxelAtomicAnd, atomicAnd, Wrapping)
ACXXEL_ATOMIC(acxxelAtomicOr, atomicOr, Wrapping)
ACXXEL_ATOMIC(acxxelAtomicXor, atomicXor, Wrapping)
ACXXEL_ATOMIC(acxxelAtomicExchange, atomicExch, Wrapping)
#undef ACXXEL_ATOMIC

template <typename T>
ACXXEL_FUNCTION
    T acxxelAtomicCompareExchange(volatile T *Place,
                                  typename AcxxelAtomic<T>::Value Expected,
                                  typename AcxxelAtomic<T>::Value Desired) {
  typedef typename AcxxelAtomic<T>::Wrapping Word;
  return T(atomicCAS(reinterpret_cast<Word *>(const_cast<T *>(Place)),
                     Word(Expected), Word(Desired)));
}

ACXXEL_FUNCTION uint32_t acxxelPopCount(uint32_t Bits) {
  return uint32_t(__popc(Bits));
}
ACXXEL_FUNCTION uint32_t acxxelLeadingZeros(uint32_t Bits) {
  return uint32_t(__clz(int(Bits)));
}
ACXXEL_FUNCTION uint32_t acxxelMulHigh(uint32_t A, uint32_t B) {
  return __umulhi(A, B);
}
ACXXEL_FUNCTION uint32_t acxxelFloatToBits(float Value) {
  return __float_as_uint(Value);
}
ACXXEL_FUNCTION float acxxelBitsToFloat(uint32_t Bits) {
  return __uint_as_float(Bits);
}

#endif
