// A scan in one pass; exclusive if it has a seed. Each block posts its tile's
// total on a board that starts as zeros, works out its carry from the posts of
// the tiles before it, and posts its prefix: the carry with the total.
//
// Design note: the prefix of a tile is always that of the one before it
// combined with its total. A block starts from the nearest prefix that it sees
// and folds the totals from left to right, so timing never changes a result.
//
// Design note: no block depends on another's progress. After a bounded wait it
// computes a missing total by itself. In place, that tile's owner may overwrite
// the items meanwhile, but only after posting the total; so the helper looks
// again when it is done, and drops its own result if there is a post.

/// How often a block looks at the board before it helps itself.
#ifndef ACXXEL_SCAN_PATIENCE
#define ACXXEL_SCAN_PATIENCE 2048
#endif

/// A post has a word for each 32 bits, with a mark above them. Only one value
/// is ever written to a word, so the words need no order.
#define ACXXEL_POST_WORDS ((sizeof(ACXXEL_VALUE) + 3) / 4)
typedef volatile ACXXEL_GLOBAL uint64_t *AcxxelPost;

/// The board holds a counter, then the totals, then the prefixes. The first
/// tile's total takes in the seed, and is its prefix too.
ACXXEL_INLINE AcxxelPost acxxelTotalOf(AcxxelPost Board, uint32_t Tile) {
  return Board + 1 + Tile * ACXXEL_POST_WORDS;
}
ACXXEL_INLINE AcxxelPost acxxelPrefixOf(AcxxelPost Board, uint32_t Tile) {
  return acxxelTotalOf(Board, Tile == 0 ? 0 : acxxelGroupCount(0) + Tile);
}

ACXXEL_INLINE void acxxelPost(AcxxelPost Place, ACXXEL_VALUE Value) {
  AcxxelBits Both = {0};
  Both.Value = Value;
  for (uint32_t Word = 0; Word < ACXXEL_POST_WORDS; ++Word)
    Place[Word] = (uint64_t)1 << 32 | (uint32_t)(Both.Bits >> 32 * Word);
}

/// Whether there is a post; only then does \p Value mean anything.
ACXXEL_INLINE bool acxxelRead(AcxxelPost Place, ACXXEL_VALUE *Value) {
  const uint64_t Low = Place[0];
  const uint64_t High = ACXXEL_POST_WORDS > 1 ? Place[1] : Low;
  *Value = acxxelFromBits(High << 32 | (uint32_t)Low);
  return (Low & High) >> 32 != 0;
}

typedef struct {
  ACXXEL_VALUE Seen[ACXXEL_THREADS]; ///< The nearest tile's post is the last.
  /// The latest round's nearest tile that has a prefix or nothing: the round,
  /// its place in Seen and whether it has a prefix, from high bits to low.
  uint32_t Nearest;
  uint32_t Tile; ///< From the leader to the block.
} AcxxelWatch;

/// Waits, with a thread for each earlier tile, for a prefix with only totals
/// after it. Returns whether that came; the leader then has the carry.
ACXXEL_INLINE bool acxxelWatch(AcxxelPost Board, uint32_t Own, uint32_t Rounds,
                               ACXXEL_LOCAL AcxxelWatch *Watch,
                               ACXXEL_VALUE *Carry) {
  const uint32_t Me = acxxelLocalId(0);
  const uint32_t Tile = Own + Me - ACXXEL_THREADS;
  const bool Watches = Own + Me >= ACXXEL_THREADS;
  bool HasTotal = false;
  bool HasPrefix = false;
  uint32_t Nearest = 0;
  for (uint32_t Round = 0; Round < Rounds && Nearest % 2 == 0; ++Round) {
    if (Watches && !HasPrefix) {
      ACXXEL_VALUE Total;
      ACXXEL_VALUE Prefix;
      const bool NewTotal =
          !HasTotal && acxxelRead(acxxelTotalOf(Board, Tile), &Total);
      HasPrefix = acxxelRead(acxxelPrefixOf(Board, Tile), &Prefix);
      if (HasPrefix || NewTotal)
        Watch->Seen[Me] = HasPrefix ? Prefix : Total;
      // The first tile's total counts only as a prefix.
      HasTotal = HasTotal || (NewTotal && Tile > 0);
    }
    if (Watches && (HasPrefix || !HasTotal))
      acxxelAtomicMax(&Watch->Nearest, Round << 11 | Me << 1 | HasPrefix);
    acxxelTileBarrier();
    Nearest = Watch->Nearest;
    acxxelTileBarrier();
  }
  if (Nearest % 2 == 1 && ACXXEL_LEADS) {
    const uint32_t From = (Nearest & 2047) >> 1;
    *Carry = Watch->Seen[From];
    _Pragma("unroll 8") for (uint32_t At = From + 1; At < ACXXEL_THREADS;
                             ++At) {
      *Carry = acxxelCombine(*Carry, Watch->Seen[At]);
    }
  }
  return Nearest % 2 == 1;
}

/// Goes back as far as it takes, without waiting. Returns a tile that has no
/// post, or \p Own once it has the carry.
ACXXEL_INLINE uint32_t acxxelWalk(AcxxelPost Board, uint32_t Own,
                                  ACXXEL_VALUE *Carry) {
  ACXXEL_VALUE Total;
  uint32_t Tile = Own - 1;
  for (; !acxxelRead(acxxelPrefixOf(Board, Tile), Carry); --Tile)
    if (Tile == 0 || !acxxelRead(acxxelTotalOf(Board, Tile), &Total))
      return Tile;
  for (++Tile; Tile < Own; ++Tile) {
    acxxelRead(acxxelTotalOf(Board, Tile), &Total);
    *Carry = acxxelCombine(*Carry, Total);
  }
  return Own;
}

ACXXEL_KERNEL void ACXXEL_SKELETON(acxxelScan) {
  ACXXEL_SHARED AcxxelTree Tree;
  ACXXEL_SHARED AcxxelWatch Watch;
  ACXXEL_OPEN_OPERANDS(In);
  const bool Alone = acxxelGroupCount(0) == 1; // There is then no board.
  const bool InPlace = (size_t)In.a == (size_t)ACXXEL_OUTPUT;

  // A GPU starts its blocks in order, but a CPU's threads each take a batch.
  uint32_t Own = acxxelGroupId(0);
  if (ACXXEL_THREADS == 1 && !Alone)
    Own = acxxelAtomicAdd((volatile ACXXEL_GLOBAL uint32_t *)Board, 1U);
  if (ACXXEL_LEADS)
    Watch.Nearest = 0;

  AcxxelItems Items;
  ACXXEL_VALUE Total = 0;
  ACXXEL_VALUE Carry = acxxelFromBits(Seed);
  uint32_t Patience = ACXXEL_SCAN_PATIENCE;
  // Helping takes the place of the block's own tile, which it then loads again.
  uint32_t Tile = Own;
  bool Ready = ACXXEL_THREADS == 1 && Alone;
  while (!Ready) {
    Total = acxxelFoldTile(&In, Tile, &Items, &Tree);
    if (ACXXEL_LEADS && !Alone) {
      ACXXEL_VALUE Posted;
      if (Tile != Own)
        acxxelMemoryFence();
      if (Tile == Own || !acxxelRead(acxxelTotalOf(Board, Tile), &Posted))
        acxxelPost(
            acxxelTotalOf(Board, Tile),
            acxxelAppend(Seeded && Tile == 0, acxxelFromBits(Seed), Total));
      if (InPlace)
        acxxelMemoryFence();
    }
    const bool Helped = Tile != Own;
    Ready = acxxelWatch(Board, Own, Own > 0 ? Patience : 0, &Watch, &Carry) ||
            Own == 0;
    Patience = 0;
    if (!Ready) {
      if (ACXXEL_LEADS)
        Watch.Tile = acxxelWalk(Board, Own, &Carry);
      acxxelTileBarrier();
      Tile = Watch.Tile;
      Ready = Tile == Own && !Helped;
    }
  }
  if (ACXXEL_LEADS && Own > 0)
    acxxelPost(acxxelPrefixOf(Board, Own), acxxelCombine(Carry, Total));
  acxxelScanTile(&In, Own, &Items, &Tree, Seeded || Own > 0, Carry, Seeded,
                 ACXXEL_OUTPUT);
}
