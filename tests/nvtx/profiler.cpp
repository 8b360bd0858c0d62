// What Nsight injects, cut down to printing each range.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <cstdio>

namespace {

int push(const char *Name) { return std::printf("(%s ", Name); }
int pop() { return std::printf(")"); }

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name.
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t GetTable) {
  const auto *Callbacks = static_cast<const NvtxExportTableCallbacks *>(
      GetTable(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable Table = nullptr;
  unsigned Size = 0;
  Callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &Table, &Size);
  *Table[NVTX_CBID_CORE_RangePushA] =
      reinterpret_cast<NvtxFunctionPointer>(push);
  *Table[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}
