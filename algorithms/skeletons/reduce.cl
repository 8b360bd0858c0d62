// Each block folds an equal share of the tiles into its element of the output.
// Given a board, it folds an earlier launch's results from there.

ACXXEL_KERNEL void ACXXEL_SKELETON(acxxelReduce) {
  ACXXEL_SHARED AcxxelTree Tree;
  ACXXEL_OPEN_OPERANDS(In);
  In.Ready = (ACXXEL_GLOBAL const ACXXEL_VALUE *)Board;
  const uint32_t Tiles = (uint32_t)((Count + ACXXEL_TILE - 1) / ACXXEL_TILE);
  const uint32_t Share =
      (Tiles + acxxelGroupCount(0) - 1) / acxxelGroupCount(0);
  const uint32_t First = acxxelGroupId(0) * Share;
  const uint32_t End = min(First + Share, Tiles);

  ACXXEL_VALUE Total = acxxelFromBits(Seed);
  for (uint32_t Tile = First; Tile < End; ++Tile) {
    AcxxelItems Items;
    const ACXXEL_VALUE Next = acxxelFoldTile(&In, Tile, &Items, &Tree);
    if (ACXXEL_LEADS)
      Total = acxxelAppend(Seeded || Tile > First, Total, Next);
  }
  if (ACXXEL_LEADS)
    ACXXEL_OUTPUT[acxxelGroupId(0)] = Total;
}
