/// \file
/// One kernel source for CUDA and OpenCL.
///
/// Every run-time compile finds this header, and so do nvcc and clang. Write
/// the C that both languages share, with the names that docs/kernels.md lists.
/// Each target's layer supplies the qualifiers, ids, barriers, atomics and bit
/// operations; what follows from them is written here. Every name in them has a
/// prefix, because a program's own macros come first and are often short.

#ifndef ACXXEL_KERNEL_H
#define ACXXEL_KERNEL_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
#include "kernel_opencl.h"
#elif defined(__CUDACC__) || defined(__CUDA__)
#include "kernel_cuda.h"
#else
#error "<acxxel/kernel.h> is for device code: compile it as CUDA or OpenCL C"
#endif

// This is C too, and its macros take names and types.
// NOLINTBEGIN(*-macro-parentheses,*-identifier-naming,*-redundant-void-arg)

/// Unrolls the loop that follows.
#define ACXXEL_UNROLL _Pragma("unroll")

/// Runs the statement that follows for each `size_t Index` below \p Count, the
/// work shared among the items of a one-dimensional launch of any size.
#define ACXXEL_FOR_EACH(Index, Count)                                          \
  for (size_t Index = acxxelGlobalId(0); Index < (size_t)(Count);              \
       Index += acxxelGlobalSize(0))

/// The nearest value from \p Low to \p High. All three have one type.
#define acxxelClamp(Value, Low, High) min(max(Value, Low), High)

/// Pi as a `double`.
#define ACXXEL_PI 3.14159265358979323846
/// Pi as a `float`.
#define ACXXEL_PI_F 3.14159265358979323846f

// Neither run-time compiler has <stdint.h>.
#ifndef INT8_MAX
#define INT8_MAX 127
#define INT16_MAX 32767
#define INT32_MAX 2147483647
#define INT64_MAX 9223372036854775807L
#define INT8_MIN (-INT8_MAX - 1)
#define INT16_MIN (-INT16_MAX - 1)
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MIN (-INT64_MAX - 1)
#define UINT8_MAX 255
#define UINT16_MAX 65535
#define UINT32_MAX 4294967295U
#define UINT64_MAX 18446744073709551615UL
#endif

/// The item's place in its block, counted along X first.
ACXXEL_FUNCTION uint32_t acxxelLocalIndex(void) {
  return (acxxelLocalId(2) * acxxelLocalSize(1) + acxxelLocalId(1)) *
             acxxelLocalSize(0) +
         acxxelLocalId(0);
}

// NOLINTEND(*-macro-parentheses,*-identifier-naming,*-redundant-void-arg)

#endif
