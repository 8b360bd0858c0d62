// The parameters that every skeleton takes, and the user's two functions.
//
// An operand arrives as an allocation and a word: a slice's offset in bytes, or
// a scalar's bits. So OpenCL needs no sub-buffer, whatever the offset.

#define ACXXEL_INLINE ACXXEL_FUNCTION __attribute__((always_inline))
#define ACXXEL_TILE (ACXXEL_THREADS * ACXXEL_ROWS * ACXXEL_LANES)
/// The thread that does a block's serial work.
#define ACXXEL_LEADS (acxxelLocalId(0) == ACXXEL_THREADS - 1)
#define ACXXEL_NOTHING(Type, Name)
#define ACXXEL_EACH(Index, Count)                                              \
  ACXXEL_UNROLL for (uint32_t Index = 0; Index < (Count); ++Index)

#ifdef ACXXEL_TARGET_CUDA
#define ACXXEL_TYPE_OF decltype
#define ACXXEL_REQUIRE_INTEGER(Type, Why) static_assert((Type)0.5f == 0, Why)
#else
#define ACXXEL_TYPE_OF __typeof__
#define ACXXEL_REQUIRE_INTEGER(Type, Why)                                      \
  _Static_assert(                                                              \
      __builtin_classify_type((Type)0) == __builtin_classify_type(0), Why)
#endif

#define ACXXEL_BITS_OF(Type)                                                   \
  union {                                                                      \
    uint64_t Bits;                                                             \
    Type Value;                                                                \
  }
typedef ACXXEL_BITS_OF(ACXXEL_VALUE) AcxxelBits;

ACXXEL_FUNCTION ACXXEL_VALUE acxxelFromBits(uint64_t Bits) {
  const AcxxelBits Both = {Bits};
  return Both.Value;
}

#define ACXXEL_BASE(Type, Name) , ACXXEL_GLOBAL const uint8_t *Base_##Name
#define ACXXEL_WORD(Type, Name) , uint64_t Word_##Name

/// \p Seed holds the bits of the initial value, if \p Seeded.
#define ACXXEL_SKELETON(Name)                                                  \
  ACXXEL_BLOCK_SIZE(ACXXEL_THREADS, 1, 1)                                      \
  Name(ACXXEL_GLOBAL uint8_t *OutputBase, uint64_t OutputOffset,               \
       ACXXEL_GLOBAL uint64_t *Board, uint64_t Count, uint64_t Seed,           \
       uint32_t Seeded ACXXEL_OPERANDS(ACXXEL_BASE, ACXXEL_BASE)               \
           ACXXEL_OPERANDS(ACXXEL_WORD, ACXXEL_WORD))

#define ACXXEL_OUTPUT                                                          \
  ((ACXXEL_GLOBAL ACXXEL_VALUE *)(OutputBase + OutputOffset))

#define ACXXEL_MEMORY_FIELD(Type, Name) ACXXEL_GLOBAL const Type *Name;
#define ACXXEL_SCALAR_FIELD(Type, Name) Type Name;
typedef struct {
  uint64_t Count;
  ACXXEL_GLOBAL const ACXXEL_VALUE *Ready; ///< If set, the items themselves.
  ACXXEL_OPERANDS(ACXXEL_MEMORY_FIELD, ACXXEL_SCALAR_FIELD)
} AcxxelOperands;

#define ACXXEL_OPEN_MEMORY(Type, Name)                                         \
  Opened.Name = (ACXXEL_GLOBAL const Type *)(Base_##Name + Word_##Name);
#define ACXXEL_OPEN_SCALAR(Type, Name)                                         \
  const ACXXEL_BITS_OF(Type) Both_##Name = {Word_##Name};                      \
  Opened.Name = Both_##Name.Value;

/// Declares the AcxxelOperands \p Variable from a skeleton's parameters.
#define ACXXEL_OPEN_OPERANDS(Variable)                                         \
  AcxxelOperands Opened;                                                       \
  Opened.Ready = 0;                                                            \
  Opened.Count = Count;                                                        \
  ACXXEL_OPERANDS(ACXXEL_OPEN_MEMORY, ACXXEL_OPEN_SCALAR)                      \
  AcxxelOperands Variable = Opened

// The first parameter only gives the list's commas something to follow.
#define ACXXEL_PARAMETER(Type, Name) , Type Name
#define ACXXEL_MAP_SIGNATURE                                                   \
  ACXXEL_FUNCTION ACXXEL_VALUE acxxelMap(                                      \
      int AcxxelUnused ACXXEL_OPERANDS(ACXXEL_PARAMETER, ACXXEL_PARAMETER))
ACXXEL_MAP_SIGNATURE;
ACXXEL_FUNCTION ACXXEL_VALUE acxxelCombine(ACXXEL_VALUE a, ACXXEL_VALUE b);

#define ACXXEL_ELEMENT(Type, Name) , In->Name[Index]
#define ACXXEL_SCALAR(Type, Name) , In->Name

/// The transform of the elements at \p Index.
ACXXEL_INLINE ACXXEL_VALUE acxxelItem(const AcxxelOperands *In,
                                      uint64_t Index) {
  if (In->Ready)
    return In->Ready[Index];
  return acxxelMap(0 ACXXEL_OPERANDS(ACXXEL_ELEMENT, ACXXEL_SCALAR));
}

/// An operator has no known identity, so "nothing so far" takes a flag.
ACXXEL_INLINE ACXXEL_VALUE acxxelAppend(bool Started, ACXXEL_VALUE SoFar,
                                        ACXXEL_VALUE Next) {
  return Started ? acxxelCombine(SoFar, Next) : Next;
}

/// The number of items in a tile: fewer than ACXXEL_TILE only in the last.
ACXXEL_INLINE uint32_t acxxelTileSize(const AcxxelOperands *In, uint64_t Tile) {
  const uint64_t Left = In->Count - Tile * ACXXEL_TILE;
  return Left < ACXXEL_TILE ? (uint32_t)Left : ACXXEL_TILE;
}
