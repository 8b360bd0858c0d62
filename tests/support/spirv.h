// A small SPIR-V module, for a device with 64-bit addresses.

#ifndef ACXXEL_TESTS_SUPPORT_SPIRV_H
#define ACXXEL_TESTS_SUPPORT_SPIRV_H

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

namespace acxxel::test {

/// Holds `put(global int *Out, local int *Spare, int Value)`, which calls a
/// second function to store Value to Out by way of Spare.
inline std::string putAsSPIRV() {
  enum Id : unsigned char {
    Put = 1,
    Store,
    Void,
    Int,
    GlobalPointer,
    LocalPointer,
    Prototype,
    Out,
    Spare,
    Value,
    Start,
    Call,
    Out2,
    Spare2,
    Value2,
    Start2,
    Loaded,
    Bound
  };
  std::vector<std::uint32_t> Words = {0x07230203, 0x10000, 0, Bound, 0};
  const auto Add = [&](std::uint32_t Operation,
                       std::initializer_list<std::uint32_t> Operands) {
    Words.push_back(static_cast<std::uint32_t>(Operands.size() + 1) << 16 |
                    Operation);
    Words.insert(Words.end(), Operands);
  };
  const auto Begin = [&](std::uint32_t Function, std::uint32_t FirstParameter) {
    Add(54, {Void, Function, 0, Prototype}); // OpFunction
    for (const std::uint32_t Type : {GlobalPointer, LocalPointer, Int})
      Add(55, {Type, FirstParameter++}); // OpFunctionParameter
  };
  const auto End = [&] {
    Add(253, {}); // OpReturn
    Add(56, {});  // OpFunctionEnd
  };
  Add(17, {4});    // OpCapability Addresses
  Add(17, {6});    // OpCapability Kernel
  Add(14, {2, 2}); // OpMemoryModel Physical64 OpenCL
  Add(15, {6, Put, 'p' | 'u' << 8 | 't' << 16}); // OpEntryPoint Kernel
  Add(19, {Void});                               // OpTypeVoid
  Add(21, {Int, 32, 0});                         // OpTypeInt
  Add(32, {GlobalPointer, 5, Int});              // OpTypePointer CrossWorkgroup
  Add(32, {LocalPointer, 4, Int});               // OpTypePointer Workgroup
  Add(33,
      {Prototype, Void, GlobalPointer, LocalPointer, Int}); // OpTypeFunction

  Begin(Put, Out);
  Add(248, {Start});                               // OpLabel
  Add(57, {Void, Call, Store, Out, Spare, Value}); // OpFunctionCall
  End();

  Begin(Store, Out2);
  Add(248, {Start2});             // OpLabel
  Add(62, {Spare2, Value2});      // OpStore
  Add(61, {Int, Loaded, Spare2}); // OpLoad
  Add(62, {Out2, Loaded});        // OpStore
  End();
  return {reinterpret_cast<const char *>(Words.data()),
          Words.size() * sizeof(std::uint32_t)};
}

} // namespace acxxel::test

#endif
