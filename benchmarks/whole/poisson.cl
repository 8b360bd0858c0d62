// One step of conjugate gradient is multiply, descend, turn. Sums[Now] is the
// squared residual, Sums[1 - Now] the next one, and Sums[2] is P . Q.

#include <acxxel/kernel.h>

#define THREADS 256

ACXXEL_FUNCTION void addUp(ACXXEL_LOCAL double *Parts, double Mine,
                           ACXXEL_GLOBAL double *Sum) {
  const uint32_t Me = acxxelLocalId(0);
  Parts[Me] = Mine;
  for (uint32_t Half = THREADS / 2; Half > 0; Half /= 2) {
    acxxelBarrier();
    if (Me < Half)
      Parts[Me] += Parts[Me + Half];
  }
  if (Me == 0)
    acxxelAtomicAdd(Sum, Parts[0]);
}

ACXXEL_KERNEL void multiply(int Size, ACXXEL_GLOBAL const int *Rows,
                            ACXXEL_GLOBAL const int *Columns,
                            ACXXEL_GLOBAL const double *Values,
                            ACXXEL_GLOBAL const double *P,
                            ACXXEL_GLOBAL double *Q, ACXXEL_GLOBAL double *Sums,
                            int Now) {
  ACXXEL_SHARED double Parts[THREADS];
  double Mine = 0;
  ACXXEL_FOR_EACH(Row, Size) {
    double Product = 0;
    for (int At = Rows[Row]; At < Rows[Row + 1]; ++At)
      Product += Values[At] * P[Columns[At]];
    Q[Row] = Product;
    Mine += Product * P[Row];
  }
  if (acxxelGlobalId(0) == 0)
    Sums[1 - Now] = 0;
  addUp(Parts, Mine, Sums + 2);
}

ACXXEL_KERNEL void descend(int Size, ACXXEL_GLOBAL const double *P,
                           ACXXEL_GLOBAL const double *Q,
                           ACXXEL_GLOBAL double *X, ACXXEL_GLOBAL double *R,
                           ACXXEL_GLOBAL double *Sums, int Now) {
  ACXXEL_SHARED double Parts[THREADS];
  const double Alpha = Sums[Now] / Sums[2];
  double Mine = 0;
  ACXXEL_FOR_EACH(I, Size) {
    X[I] += Alpha * P[I];
    R[I] -= Alpha * Q[I];
    Mine += R[I] * R[I];
  }
  addUp(Parts, Mine, Sums + 1 - Now);
}

ACXXEL_KERNEL void turn(int Size, ACXXEL_GLOBAL const double *R,
                        ACXXEL_GLOBAL double *P, ACXXEL_GLOBAL double *Sums,
                        int Now) {
  const double Beta = Sums[1 - Now] / Sums[Now];
  ACXXEL_FOR_EACH(I, Size) { P[I] = R[I] + Beta * P[I]; }
  if (acxxelGlobalId(0) == 0)
    Sums[2] = 0;
}
