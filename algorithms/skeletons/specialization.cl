// One skeleton, joined with the user's expressions. The host defines:
//
//   ACXXEL_TRANSFORM, ACXXEL_REDUCE or ACXXEL_SCAN: the skeleton
//   ACXXEL_VALUE: the type of the results
//   ACXXEL_NEEDS_INTEGERS: 1 if the transform must not give a fraction
//   ACXXEL_OPERANDS(Memory, Scalar): as in Memory(float, a) Scalar(int, b)
//   ACXXEL_THREADS, ACXXEL_ROWS, ACXXEL_LANES: the shape of a tile
//   ACXXEL_CORES: the device's compute units
//
// and supplies the files without an extension. The user's code comes last, so
// that its macros leave the skeleton alone.

#include "hide-macros"

#include <acxxel/kernel.h>

#include "operands.cl"

#if ACXXEL_THREADS == 1
#include "tile_cpu.cl"
#else
#include "tile_gpu.cl"
#endif

#if defined(ACXXEL_TRANSFORM)
ACXXEL_KERNEL void ACXXEL_SKELETON(acxxelTransform) {
  ACXXEL_OPEN_OPERANDS(In);
  acxxelTransformTile(&In, acxxelGroupId(0), ACXXEL_OUTPUT);
}
#elif defined(ACXXEL_REDUCE)
#include "reduce.cl"
#else
#include "scan.cl"
#endif

#include "transform-definitions"

// clang-format off
ACXXEL_MAP_SIGNATURE {
#if ACXXEL_NEEDS_INTEGERS
  typedef ACXXEL_TYPE_OF(+(
#include "transform"
  )) AcxxelTerm;
  ACXXEL_REQUIRE_INTEGER(AcxxelTerm,
    "an integer Initial would truncate each term: write it as in 0.0f, or cast the term");
#endif
  return (ACXXEL_VALUE)(
#include "transform"
  );
}

#include "operator-definitions"

ACXXEL_FUNCTION ACXXEL_VALUE acxxelCombine(ACXXEL_VALUE a, ACXXEL_VALUE b) {
  return (ACXXEL_VALUE)(
#include "operator"
  );
}
// clang-format on
