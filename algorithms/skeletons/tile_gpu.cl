// A tile for a GPU: a block holds it in registers, as rows of packs. A pack is
// ACXXEL_LANES neighbours that one instruction loads, and a row has one pack
// for each thread.
//
// Design note: the packs' totals meet in a tree of three levels in shared
// memory, in which each node folds a run of neighbours from left to right. That
// keeps the operands' order, depends on nothing but the tile's size, and needs
// no warp instructions.

#define acxxelTileBarrier() acxxelBarrier()

#ifdef ACXXEL_TARGET_CUDA
template <typename T> struct alignas(sizeof(T) * ACXXEL_LANES) AcxxelVector {
  T Lanes[ACXXEL_LANES];
};
#define ACXXEL_VECTOR(Type) AcxxelVector<Type>
#else
#define ACXXEL_PASTE(Type, Lanes) Type##Lanes
#define ACXXEL_VECTOR_OF(Type, Lanes) ACXXEL_PASTE(Type, Lanes)
#define ACXXEL_VECTOR(Type) ACXXEL_VECTOR_OF(Type, ACXXEL_LANES)
#endif

#define ACXXEL_PACK(Type)                                                      \
  union {                                                                      \
    ACXXEL_VECTOR(Type) Whole;                                                 \
    Type At[ACXXEL_LANES];                                                     \
  }
#define ACXXEL_IS_ALIGNED(Pointer)                                             \
  ((size_t)(Pointer) % (sizeof(*(Pointer)) * ACXXEL_LANES) == 0)

typedef struct {
  ACXXEL_VALUE At[ACXXEL_ROWS][ACXXEL_LANES];
} AcxxelItems;

/// The place in the tile of this thread's pack in a row.
ACXXEL_INLINE uint32_t acxxelPack(uint32_t Row) {
  return Row * ACXXEL_THREADS + acxxelLocalId(0);
}

#define ACXXEL_AND_ALIGNED(Type, Name) &&ACXXEL_IS_ALIGNED(In->Name)
#define ACXXEL_LOAD_PACK(Type, Name)                                           \
  ACXXEL_PACK(Type) Name;                                                      \
  Name.Whole = ((ACXXEL_GLOBAL const ACXXEL_VECTOR(                            \
      Type) *)(In->Name + Mine))[Row * ACXXEL_THREADS];
#define ACXXEL_LANE(Type, Name) , Name.At[Lane]

ACXXEL_INLINE void acxxelLoadTile(const AcxxelOperands *In, uint64_t Tile,
                                  AcxxelItems *Items) {
  const uint64_t Mine = Tile * ACXXEL_TILE + acxxelPack(0) * ACXXEL_LANES;
  const uint32_t Size = acxxelTileSize(In, Tile);
  if (!In->Ready &&
      Size == ACXXEL_TILE ACXXEL_OPERANDS(ACXXEL_AND_ALIGNED, ACXXEL_NOTHING)) {
    ACXXEL_EACH(Row, ACXXEL_ROWS) {
      ACXXEL_OPERANDS(ACXXEL_LOAD_PACK, ACXXEL_NOTHING)
      ACXXEL_EACH(Lane, ACXXEL_LANES) {
        Items->At[Row][Lane] =
            acxxelMap(0 ACXXEL_OPERANDS(ACXXEL_LANE, ACXXEL_SCALAR));
      }
    }
    return;
  }
  ACXXEL_EACH(Row, ACXXEL_ROWS) {
    ACXXEL_EACH(Lane, ACXXEL_LANES) {
      Items->At[Row][Lane] =
          acxxelPack(Row) * ACXXEL_LANES + Lane < Size
              ? acxxelItem(In,
                           Mine + Row * ACXXEL_THREADS * ACXXEL_LANES + Lane)
              : (ACXXEL_VALUE)0;
    }
  }
}

ACXXEL_INLINE void acxxelStoreTile(const AcxxelOperands *In, uint64_t Tile,
                                   const AcxxelItems *Items,
                                   ACXXEL_GLOBAL ACXXEL_VALUE *Output) {
  ACXXEL_GLOBAL ACXXEL_VALUE *Mine =
      Output + Tile * ACXXEL_TILE + acxxelPack(0) * ACXXEL_LANES;
  const uint32_t Size = acxxelTileSize(In, Tile);
  if (Size == ACXXEL_TILE && ACXXEL_IS_ALIGNED(Output)) {
    ACXXEL_EACH(Row, ACXXEL_ROWS) {
      ACXXEL_PACK(ACXXEL_VALUE) Pack;
      ACXXEL_EACH(Lane, ACXXEL_LANES) { Pack.At[Lane] = Items->At[Row][Lane]; }
      ((ACXXEL_GLOBAL ACXXEL_VECTOR(
          ACXXEL_VALUE) *)Mine)[Row * ACXXEL_THREADS] = Pack.Whole;
    }
    return;
  }
  ACXXEL_EACH(Row, ACXXEL_ROWS) {
    ACXXEL_EACH(Lane, ACXXEL_LANES) {
      if (acxxelPack(Row) * ACXXEL_LANES + Lane < Size)
        Mine[Row * ACXXEL_THREADS * ACXXEL_LANES + Lane] = Items->At[Row][Lane];
    }
  }
}

ACXXEL_INLINE void acxxelTransformTile(const AcxxelOperands *In, uint64_t Tile,
                                       ACXXEL_GLOBAL ACXXEL_VALUE *Output) {
  AcxxelItems Items;
  acxxelLoadTile(In, Tile, &Items);
  acxxelStoreTile(In, Tile, &Items, Output);
}

#define ACXXEL_GROUPS 16
#define ACXXEL_GROUP (ACXXEL_THREADS / ACXXEL_GROUPS)

/// Runs have odd lengths in memory, so that threads use different banks.
typedef struct {
  ACXXEL_VALUE Packs[ACXXEL_THREADS][ACXXEL_ROWS | 1];
  ACXXEL_VALUE Threads[ACXXEL_GROUPS][ACXXEL_GROUP | 1];
  ACXXEL_VALUE Groups[ACXXEL_GROUPS];
} AcxxelTree;

#define ACXXEL_NODE(Level, Length, Index)                                      \
  (Level)[(Index) / (Length)][(Index) % (Length)]
#define ACXXEL_THREAD_SPAN (ACXXEL_LANES * ACXXEL_ROWS)
#define ACXXEL_GROUP_SPAN (ACXXEL_THREAD_SPAN * ACXXEL_GROUP)

/// Folds those of a run's nodes that hold items. Each node stands for \p Span
/// items, and the tile has \p Left from the run's start on.
#define ACXXEL_FOLD(Total, Run, Length, Span, Left)                            \
  Total = (Run)[0];                                                            \
  ACXXEL_EACH(Node, (Length) - 1) {                                            \
    if ((int32_t)((Node + 1) * (Span)) < (Left))                               \
      Total = acxxelCombine(Total, (Run)[Node + 1]);                           \
  }

/// Replaces each such node with the fold of \p Before, if \p Started, and the
/// nodes up to it: with it if \p Inclusive.
#define ACXXEL_SPREAD(Started, Before, Inclusive, Run, Length, Span, Left)     \
  {                                                                            \
    ACXXEL_VALUE Running = (Before);                                           \
    ACXXEL_EACH(Node, Length) {                                                \
      if ((int32_t)(Node * (Span)) < (Left)) {                                 \
        const ACXXEL_VALUE Next =                                              \
            acxxelAppend(Node > 0 || (Started), Running, (Run)[Node]);         \
        (Run)[Node] = (Inclusive) ? Next : Running;                            \
        Running = Next;                                                        \
      }                                                                        \
    }                                                                          \
  }

/// Loads a tile and fills the tree. Only the leader gets the total.
ACXXEL_INLINE ACXXEL_VALUE acxxelFoldTile(const AcxxelOperands *In,
                                          uint64_t Tile, AcxxelItems *Items,
                                          ACXXEL_LOCAL AcxxelTree *Tree) {
  const int32_t Me = (int32_t)acxxelLocalId(0);
  const int32_t Size = (int32_t)acxxelTileSize(In, Tile);
  ACXXEL_VALUE Total;
  acxxelLoadTile(In, Tile, Items);
  ACXXEL_EACH(Row, ACXXEL_ROWS) {
    ACXXEL_FOLD(Total, Items->At[Row], ACXXEL_LANES, 1,
                Size - (int32_t)acxxelPack(Row) * ACXXEL_LANES)
    ACXXEL_NODE(Tree->Packs, ACXXEL_ROWS, acxxelPack(Row)) = Total;
  }
  acxxelBarrier();
  ACXXEL_FOLD(Total, Tree->Packs[Me], ACXXEL_ROWS, ACXXEL_LANES,
              Size - Me * ACXXEL_THREAD_SPAN)
  ACXXEL_NODE(Tree->Threads, ACXXEL_GROUP, acxxelLocalId(0)) = Total;
  acxxelBarrier();
  if (Me < ACXXEL_GROUPS) {
    ACXXEL_FOLD(Total, Tree->Threads[Me], ACXXEL_GROUP, ACXXEL_THREAD_SPAN,
                Size - Me * ACXXEL_GROUP_SPAN)
    Tree->Groups[Me] = Total;
  }
  acxxelBarrier();
  if (ACXXEL_LEADS) {
    ACXXEL_FOLD(Total, Tree->Groups, ACXXEL_GROUPS, ACXXEL_GROUP_SPAN, Size)
  }
  return Total;
}

/// Scans the tile that was folded last. Only the leader's \p Carry counts.
ACXXEL_INLINE void acxxelScanTile(const AcxxelOperands *In, uint64_t Tile,
                                  AcxxelItems *Items,
                                  ACXXEL_LOCAL AcxxelTree *Tree, bool Carried,
                                  ACXXEL_VALUE Carry, bool Exclusive,
                                  ACXXEL_GLOBAL ACXXEL_VALUE *Output) {
  const int32_t Me = (int32_t)acxxelLocalId(0);
  const int32_t Size = (int32_t)acxxelTileSize(In, Tile);
  if (ACXXEL_LEADS)
    ACXXEL_SPREAD(Carried, Carry, false, Tree->Groups, ACXXEL_GROUPS,
                  ACXXEL_GROUP_SPAN, Size)
  acxxelBarrier();
  if (Me < ACXXEL_GROUPS)
    ACXXEL_SPREAD(Carried || Me > 0, Tree->Groups[Me], false, Tree->Threads[Me],
                  ACXXEL_GROUP, ACXXEL_THREAD_SPAN,
                  Size - Me * ACXXEL_GROUP_SPAN)
  acxxelBarrier();
  ACXXEL_SPREAD(Carried || Me > 0,
                ACXXEL_NODE(Tree->Threads, ACXXEL_GROUP, acxxelLocalId(0)),
                false, Tree->Packs[Me], ACXXEL_ROWS, ACXXEL_LANES,
                Size - Me * ACXXEL_THREAD_SPAN)
  acxxelBarrier();
  ACXXEL_EACH(Row, ACXXEL_ROWS) {
    const uint32_t Pack = acxxelPack(Row);
    ACXXEL_SPREAD(Carried || Pack > 0,
                  ACXXEL_NODE(Tree->Packs, ACXXEL_ROWS, Pack), !Exclusive,
                  Items->At[Row], ACXXEL_LANES, 1,
                  Size - (int32_t)Pack * ACXXEL_LANES)
  }
  acxxelStoreTile(In, Tile, Items, Output);
}
