// Like cases.cpp, for launches of __global__ functions.

#include <acxxel.h>

using namespace acxxel;

__global__ void scale(float *X, float Factor, int N);

void misuse(Stream &S, DeviceMemory<float> &Floats,
            const DeviceMemory<float> &ConstFloats, DeviceMemory<int> &Ints) {
#if defined(LINKED_TOO_FEW)
  S.launch(scale, 1, Floats, 2.0F);
#elif defined(LINKED_WRONG_ELEMENT)
  S.launch(scale, 1, Ints, 2.0F, 1);
#elif defined(LINKED_DROPS_CONST)
  S.launch(scale, 1, ConstFloats, 2.0F, 1);
#elif defined(LINKED_FLOAT_FOR_INT)
  S.launch(scale, 1, Floats, 2.0F, 1.0F);
#else
  S.launch(scale, 1, Floats, 2.0F, ConstFloats.size() + Ints.size());
#endif
}
