// The OpenCL layer of <acxxel/kernel.h>.

#ifndef ACXXEL_KERNEL_OPENCL_H
#define ACXXEL_KERNEL_OPENCL_H

#define ACXXEL_TARGET_OPENCL 1

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define ACXXEL_HAS_DOUBLE 1
#endif
#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_global_int32_extended_atomics : enable
#pragma OPENCL EXTENSION cl_khr_local_int32_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_local_int32_extended_atomics : enable
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

// Macros, because a kernel's argument info leaves typedefs unresolved.
#define int8_t char
#define int16_t short
#define int32_t int
#define int64_t long
#define uint8_t uchar
#define uint16_t ushort
#define uint32_t uint
#define uint64_t ulong

#define ACXXEL_KERNEL __kernel
#define ACXXEL_FUNCTION static inline
#define ACXXEL_BLOCK_SIZE(X, Y, Z)                                             \
  __attribute__((reqd_work_group_size(X, Y, Z)))
#define ACXXEL_GLOBAL __global
#define ACXXEL_LOCAL __local
#define ACXXEL_RESTRICT restrict
#define ACXXEL_CONSTANT __constant
#define ACXXEL_SHARED __local
#define ACXXEL_SHARED_ARRAY(Type) __local Type *

#define acxxelLocalId(Axis) ((uint)get_local_id(Axis))
#define acxxelLocalSize(Axis) ((uint)get_local_size(Axis))
#define acxxelGroupId(Axis) ((uint)get_group_id(Axis))
#define acxxelGroupCount(Axis) ((uint)get_num_groups(Axis))
#ifdef __NV_CL_C_VERSION
// Widened first, so that they cannot wrap in the hardware's 32-bit registers.
#define acxxelGlobalId(Axis)                                                   \
  ((size_t)acxxelGroupId(Axis) * acxxelLocalSize(Axis) + acxxelLocalId(Axis))
#define acxxelGlobalSize(Axis)                                                 \
  ((size_t)acxxelGroupCount(Axis) * acxxelLocalSize(Axis))
#define acxxelMemoryFence() __asm__ volatile("membar.gl;" ::: "memory")
#else
#define acxxelGlobalId(Axis) get_global_id(Axis)
#define acxxelGlobalSize(Axis) get_global_size(Axis)
#if defined(__x86_64__) || defined(__aarch64__)
#define ACXXEL_NATIVE_CPU 1
// OpenCL's own fence need only order accesses within a work-group.
#define acxxelMemoryFence() __sync_synchronize()
#else
#define acxxelMemoryFence() mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif
#endif

#define acxxelBarrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define acxxelAtomicMin atom_min
#define acxxelAtomicMax atom_max
#define acxxelAtomicAnd atom_and
#define acxxelAtomicOr atom_or
#define acxxelAtomicXor atom_xor
#define acxxelAtomicExchange atom_xchg
#define acxxelAtomicCompareExchange atom_cmpxchg

// OpenCL adds only integers atomically; floats retry on their bits.
#define ACXXEL_ADD(Space, Type)                                                \
  ACXXEL_FUNCTION __attribute__((overloadable)) Type acxxelAtomicAdd(          \
      volatile Space Type *AcxPlace, Type AcxOperand)
#define ACXXEL_ADD_INTEGERS(Space, Signed, Bits)                               \
  ACXXEL_ADD(Space, Signed) { return atom_add(AcxPlace, AcxOperand); }         \
  ACXXEL_ADD(Space, Bits) { return atom_add(AcxPlace, AcxOperand); }
#define ACXXEL_ADD_REALS(Space, Real, Bits)                                    \
  ACXXEL_ADD(Space, Real) {                                                    \
    volatile Space Bits *AcxWord = (volatile Space Bits *)AcxPlace;            \
    Bits AcxSeen = 0;                                                          \
    Bits AcxAssumed;                                                           \
    do {                                                                       \
      AcxAssumed = AcxSeen;                                                    \
      AcxSeen = atom_cmpxchg(AcxWord, AcxAssumed,                              \
                             as_##Bits(as_##Real(AcxAssumed) + AcxOperand));   \
    } while (AcxSeen != AcxAssumed);                                           \
    return as_##Real(AcxSeen);                                                 \
  }
ACXXEL_ADD_INTEGERS(__global, int, uint)
ACXXEL_ADD_INTEGERS(__local, int, uint)
ACXXEL_ADD_REALS(__global, float, uint)
ACXXEL_ADD_REALS(__local, float, uint)
#ifdef cl_khr_int64_base_atomics
ACXXEL_ADD_INTEGERS(__global, long, ulong)
ACXXEL_ADD_INTEGERS(__local, long, ulong)
#ifdef cl_khr_fp64
ACXXEL_ADD_REALS(__global, double, ulong)
ACXXEL_ADD_REALS(__local, double, ulong)
#endif
#endif
#undef ACXXEL_ADD
#undef ACXXEL_ADD_INTEGERS
#undef ACXXEL_ADD_REALS

#define acxxelPopCount(Bits) popcount((uint)(Bits))
#define acxxelLeadingZeros(Bits) clz((uint)(Bits))
#define acxxelMulHigh(A, B) mul_hi((uint)(A), (uint)(B))
#define acxxelFloatToBits(Value) as_uint((float)(Value))
#define acxxelBitsToFloat(Bits) as_float((uint)(Bits))

#endif
