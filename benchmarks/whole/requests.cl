#include <acxxel/kernel.h>

ACXXEL_KERNEL void differences(ACXXEL_GLOBAL const int *In,
                               ACXXEL_GLOBAL int *Out, int Size) {
  const int I = (int)acxxelGlobalId(0);
  if (I < Size)
    Out[I] = I == 0 ? In[0] : In[I] - In[I - 1];
}
