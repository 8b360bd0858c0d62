// A tile for a CPU: one thread streams through it, and its cache holds the
// items between the two passes of a scan.

#define acxxelTileBarrier()

typedef char AcxxelItems;
typedef char AcxxelTree;

ACXXEL_INLINE void acxxelTransformTile(const AcxxelOperands *In, uint64_t Tile,
                                       ACXXEL_GLOBAL ACXXEL_VALUE *Output) {
  const uint64_t First = Tile * ACXXEL_TILE;
  const uint64_t End = First + acxxelTileSize(In, Tile);
  for (uint64_t Index = First; Index < End; ++Index)
    Output[Index] = acxxelItem(In, Index);
}

/// Runs four strands side by side, to hide the operator's latency.
ACXXEL_INLINE ACXXEL_VALUE acxxelFoldTile(const AcxxelOperands *In,
                                          uint64_t Tile, AcxxelItems *Items,
                                          ACXXEL_LOCAL AcxxelTree *Tree) {
  const uint64_t First = Tile * ACXXEL_TILE;
  const uint64_t Size = acxxelTileSize(In, Tile);
  const uint64_t Strand = Size / 4;
  ACXXEL_VALUE Total = acxxelItem(In, First);
  if (Strand > 0) {
    ACXXEL_VALUE Second = acxxelItem(In, First + Strand);
    ACXXEL_VALUE Third = acxxelItem(In, First + 2 * Strand);
    ACXXEL_VALUE Fourth = acxxelItem(In, First + 3 * Strand);
    for (uint64_t Index = First + 1; Index < First + Strand; ++Index) {
      Total = acxxelCombine(Total, acxxelItem(In, Index));
      Second = acxxelCombine(Second, acxxelItem(In, Index + Strand));
      Third = acxxelCombine(Third, acxxelItem(In, Index + 2 * Strand));
      Fourth = acxxelCombine(Fourth, acxxelItem(In, Index + 3 * Strand));
    }
    Total = acxxelCombine(acxxelCombine(Total, Second),
                          acxxelCombine(Third, Fourth));
  }
  for (uint64_t Done = Strand > 0 ? 4 * Strand : 1; Done < Size; ++Done)
    Total = acxxelCombine(Total, acxxelItem(In, First + Done));
  return Total;
}

/// Scans a run by itself and then adds what came before, so that one run need
/// not wait for the last. Returns the run's total.
ACXXEL_INLINE ACXXEL_VALUE acxxelScanRun(const AcxxelOperands *In,
                                         uint64_t First, uint32_t Length,
                                         bool Started, ACXXEL_VALUE Before,
                                         bool Exclusive,
                                         ACXXEL_GLOBAL ACXXEL_VALUE *Output) {
#ifdef ACXXEL_NATIVE_CPU
  // While this tile is written, this core's next one comes from memory.
  __builtin_prefetch(In->a + First + (uint64_t)ACXXEL_CORES * ACXXEL_TILE, 0,
                     2);
#endif
  ACXXEL_VALUE Run[ACXXEL_LANES];
  ACXXEL_EACH(Lane, ACXXEL_LANES) {
    if (Lane < Length)
      Run[Lane] = acxxelItem(In, First + Lane);
  }
  ACXXEL_VALUE Total = Run[0];
  Output[First] = Exclusive ? Before : acxxelAppend(Started, Before, Total);
  ACXXEL_EACH(Lane, ACXXEL_LANES - 1) {
    if (Lane + 1 < Length) {
      const ACXXEL_VALUE Next = acxxelCombine(Total, Run[Lane + 1]);
      Output[First + Lane + 1] =
          acxxelAppend(Started, Before, Exclusive ? Total : Next);
      Total = Next;
    }
  }
  return Total;
}

/// The carry stays out of the running value, in which a large floating-point
/// carry would swallow every small item.
ACXXEL_INLINE void acxxelScanTile(const AcxxelOperands *In, uint64_t Tile,
                                  AcxxelItems *Items,
                                  ACXXEL_LOCAL AcxxelTree *Tree, bool Carried,
                                  ACXXEL_VALUE Carry, bool Exclusive,
                                  ACXXEL_GLOBAL ACXXEL_VALUE *Output) {
  const uint64_t First = Tile * ACXXEL_TILE;
  const uint32_t Size = acxxelTileSize(In, Tile);
  uint32_t Done = (Size - 1) % ACXXEL_LANES + 1;
  ACXXEL_VALUE Running =
      acxxelScanRun(In, First, Done, Carried, Carry, Exclusive, Output);
#define ACXXEL_SCAN_RUNS(Before, Excludes)                                     \
  for (; Done < Size; Done += ACXXEL_LANES)                                    \
    Running =                                                                  \
        acxxelCombine(Running, acxxelScanRun(In, First + Done, ACXXEL_LANES,   \
                                             true, Before, Excludes, Output));
  if (Exclusive)
    ACXXEL_SCAN_RUNS(acxxelCombine(Carry, Running), true)
  else
    ACXXEL_SCAN_RUNS(acxxelAppend(Carried, Carry, Running), false)
}
