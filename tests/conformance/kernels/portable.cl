// Uses every name of the portable header.

#include <acxxel/kernel.h>

#define TILE 4

ACXXEL_KERNEL void ids(ACXXEL_GLOBAL uint32_t *Out) {
  const size_t Item =
      (acxxelGlobalId(2) * acxxelGlobalSize(1) + acxxelGlobalId(1)) *
          acxxelGlobalSize(0) +
      acxxelGlobalId(0);
  const uint32_t Group =
      (acxxelGroupId(2) * acxxelGroupCount(1) + acxxelGroupId(1)) *
          acxxelGroupCount(0) +
      acxxelGroupId(0);
  Out[Item] = 100 * Group + acxxelLocalIndex();
}

ACXXEL_KERNEL void reverse(ACXXEL_GLOBAL int *Data,
                           ACXXEL_SHARED_ARRAY(int) Whole,
                           ACXXEL_SHARED_ARRAY(double) Half) {
  const uint32_t Own = acxxelLocalId(0);
  const uint32_t Other = acxxelLocalSize(0) - 1 - Own;
  Whole[Own] = Data[acxxelGlobalId(0)];
  *(Half + Own) = 0.5 * Whole[Own];
  acxxelBarrier();
  Data[acxxelGlobalId(0)] = Whole[Other] + (int)(2 * Half[Other]);
}

ACXXEL_FUNCTION float dotTile(ACXXEL_LOCAL const float *Row,
                              ACXXEL_LOCAL const float *Column) {
  float Sum = 0;
  ACXXEL_UNROLL
  for (int K = 0; K < TILE; ++K)
    Sum += Row[K] * Column[K * TILE];
  return Sum;
}

ACXXEL_KERNEL void ACXXEL_BLOCK_SIZE(TILE, TILE, 1)
    square(ACXXEL_GLOBAL const float *ACXXEL_RESTRICT In,
           ACXXEL_GLOBAL float *ACXXEL_RESTRICT Out, int N) {
  ACXXEL_SHARED float Left[TILE * TILE];
  ACXXEL_SHARED float Right[TILE * TILE];
  const int X = acxxelLocalId(0), Y = acxxelLocalId(1);
  const int Column = acxxelGlobalId(0), Row = acxxelGlobalId(1);
  float Sum = 0;
  for (int Base = 0; Base < N; Base += TILE) {
    Left[Y * TILE + X] = In[Row * N + Base + X];
    Right[Y * TILE + X] = In[(Base + Y) * N + Column];
    acxxelBarrier();
    Sum += dotTile(Left + Y * TILE, Right + X);
    acxxelBarrier();
  }
  Out[Row * N + Column] = Sum;
}

#define ATOMICS(Name, Type)                                                    \
  ACXXEL_KERNEL void Name(ACXXEL_GLOBAL Type *Out, int Count) {                \
    ACXXEL_FOR_EACH(Index, Count) {                                            \
      const Type Value = (Type)Index - 3;                                      \
      acxxelAtomicAdd(Out, 2);                                                 \
      acxxelAtomicMin(Out + 1, Value);                                         \
      acxxelAtomicMax(Out + 2, Value);                                         \
      acxxelAtomicOr(Out + 3, (Type)1 << Index % 8);                           \
      acxxelAtomicAnd(Out + 3, (Type)0xfff);                                   \
      acxxelAtomicXor(Out + 4, 5);                                             \
      acxxelAtomicExchange(Out + 5, 9);                                        \
      acxxelMemoryFence();                                                     \
      if (acxxelAtomicCompareExchange(Out + 6, 0, 1) == 0)                     \
        acxxelAtomicAdd(Out + 7, 1);                                           \
    }                                                                          \
  }
ATOMICS(atomicsInt32, int32_t)
ATOMICS(atomicsUInt32, uint32_t)
ATOMICS(atomicsInt64, int64_t)
ATOMICS(atomicsUInt64, uint64_t)

ACXXEL_KERNEL void addReals(ACXXEL_GLOBAL float *Single,
                            ACXXEL_GLOBAL double *Double) {
  ACXXEL_SHARED float Sum;
  if (acxxelLocalIndex() == 0)
    Sum = 0;
  acxxelBarrier();
  acxxelAtomicAdd(&Sum, 0.5f);
  acxxelAtomicAdd(Double, 0.25);
  acxxelBarrier();
  if (acxxelLocalIndex() == 0)
    acxxelAtomicAdd(Single, Sum);
}

ACXXEL_CONSTANT int Primes[] = {2, 3, 5};

ACXXEL_KERNEL void maths(ACXXEL_GLOBAL float *Out, float Four, uint32_t One) {
  *Out++ = sqrt(Four) + rsqrt(Four) + fabs(-Four) + fma(Four, Four, Four);
  *Out++ = pow(Four, 0.5f) + exp(log(Four)) + floor(Four / 3) + fmin(Four, 1.f);
  *Out++ = sin(ACXXEL_PI_F / 2) + cos(Four - 4) + (float)(ACXXEL_PI / 3.14159);
  *Out++ = acxxelClamp(Four, 0.0f, 3.0f) + Primes[One];
  *Out++ = acxxelPopCount(7 * One) + acxxelLeadingZeros(One);
  *Out++ = acxxelMulHigh(One << 31, 6);
  *Out++ = acxxelBitsToFloat(acxxelFloatToBits(Four) + (One << 23));
  *Out++ = sizeof(int8_t) + sizeof(uint16_t) + sizeof(int64_t);
  *Out++ = (INFINITY > FLT_MAX) & (isnan(NAN) != 0) & ((int8_t)UINT8_MAX < 0) &
           (INT64_MIN < INT32_MIN) & (DBL_EPSILON < FLT_EPSILON);
}
