#include "backends/opencl_spirv.h"

#include "backends/binary_lengths.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

namespace acxxel::opencl {
namespace {

using backend::Parameter;
using Word = std::uint32_t;

Word wordAt(std::string_view Bytes, std::size_t Index) {
  return backends::valueAt<Word>(Bytes, Index * sizeof(Word));
}

struct Outline {
  std::map<std::string_view, Word> EntryPoints; ///< Their functions, by name.
  /// For each function, whether each parameter points to shared memory.
  std::map<Word, std::vector<bool>> Functions;
};

/// Nothing if the module is not whole.
std::optional<Outline> readOutline(std::string_view Image) {
  constexpr std::size_t HeaderBytes = 5 * sizeof(Word);
  constexpr Word WorkgroupStorage = 4;
  enum Operation : unsigned char {
    EntryPoint = 15,
    TypePointer = 32,
    Function = 54,
    FunctionParameter,
    FunctionEnd,
    FunctionCall,
  };
  Outline Module;
  std::set<Word> SharedPointers;
  std::set<Word> Named;
  std::vector<bool> *Open = nullptr;
  for (std::size_t At = HeaderBytes; At < Image.size();) {
    const Word First = wordAt(Image.substr(At), 0);
    const std::size_t Bytes = (First >> 16) * sizeof(Word);
    if (Bytes == 0 || !backends::holds(Image, At, Bytes))
      return std::nullopt;
    const std::string_view Instruction = Image.substr(At, Bytes);
    At += Bytes;
    switch (First & 0xFFFF) {
    case EntryPoint: {
      const auto Name = Instruction.substr(std::min(Bytes, 3 * sizeof(Word)));
      Module.EntryPoints[Name.substr(0, Name.find('\0'))] =
          wordAt(Instruction, 2);
      Named.insert(wordAt(Instruction, 2));
      break;
    }
    case TypePointer:
      if (wordAt(Instruction, 2) == WorkgroupStorage)
        SharedPointers.insert(wordAt(Instruction, 1));
      break;
    case Function:
      Open = &Module.Functions[wordAt(Instruction, 2)];
      break;
    case FunctionParameter:
      if (Open)
        Open->push_back(SharedPointers.count(wordAt(Instruction, 1)) != 0);
      break;
    case FunctionEnd:
      Open = nullptr;
      break;
    case FunctionCall:
      Named.insert(wordAt(Instruction, 3));
      break;
    default:
      break;
    }
  }
  const auto IsThere = [&](Word Id) { return Module.Functions.count(Id) != 0; };
  if (Open || Named.empty() ||
      !std::all_of(Named.begin(), Named.end(), IsThere))
    return std::nullopt;
  return Module;
}

} // namespace

bool isSPIRV(std::string_view Image) { return wordAt(Image, 0) == 0x07230203; }

bool isWholeSPIRV(std::string_view Image) {
  return readOutline(Image).has_value();
}

void correctFromSPIRV(std::string_view Image,
                      std::vector<backend::Signature> &Kernels) {
  Outline Module = readOutline(Image).value_or(Outline());
  for (backend::Signature &Kernel : Kernels) {
    std::vector<bool> Shared =
        Module.Functions[Module.EntryPoints[Kernel.Symbol]];
    Shared.resize(Kernel.Parameters.size());
    for (std::size_t Index = 0; Index < Shared.size(); ++Index) {
      Parameter &Declared = Kernel.Parameters[Index];
      if (Shared[Index] && Declared.Kind == Parameter::Opaque)
        Declared = {Parameter::Shared, false, {}, 0, "__local void*"};
      if (Declared.Type.Kind == TypeKind::Signed)
        Declared.Type = {};
    }
  }
}

} // namespace acxxel::opencl
