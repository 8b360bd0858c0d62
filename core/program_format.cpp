#include "core/program_format.h"

#include "core/message.h"
#include "core/program_io.h"

namespace acxxel::core {
namespace {

using backend::Parameter;

constexpr std::string_view Magic = "\x89"
                                   "ACXXEL\n";
/// Raise it when the layout changes, or what a signature means.
constexpr std::uint64_t Version = 2;
constexpr std::size_t NumberBytes = 8;

Status damaged() { return invalid("the binary is truncated or damaged"); }

struct Writer {
  template <typename T> void number(const T &Value, T /*Highest*/ = T()) {
    for (std::size_t Byte = 0; Byte < NumberBytes; ++Byte)
      Bytes += static_cast<char>(static_cast<std::uint64_t>(Value) >> 8 * Byte);
  }
  void text(std::string_view Text) {
    number(Text.size());
    Bytes += Text;
  }
  template <typename T, typename Function>
  void list(const std::vector<T> &Items, Function Each) {
    number(Items.size());
    for (const T &Item : Items)
      Each(Item);
  }

  std::string Bytes;
};

/// After a failure it reads only zeros and empty text.
struct Reader {
  template <typename T> void number(T &Value, T Highest = static_cast<T>(-1)) {
    std::uint64_t Word = 0;
    const std::string_view Digits = take(NumberBytes);
    for (auto Byte = Digits.rbegin(); Byte != Digits.rend(); ++Byte)
      Word = Word << 8 | static_cast<unsigned char>(*Byte);
    Failed |= Word > static_cast<std::uint64_t>(Highest);
    Value = static_cast<T>(Failed ? 0 : Word);
  }
  template <typename Text> void text(Text &Value) {
    std::size_t Size = 0;
    number(Size);
    Value = take(Size);
  }
  template <typename T, typename Function>
  void list(std::vector<T> &Items, Function Each) {
    std::size_t Count = 0;
    for (number(Count); Count > 0 && !Failed; --Count)
      Each(Items.emplace_back());
  }
  std::string_view take(std::size_t Size) {
    Failed |= Size > Rest.size();
    const std::string_view Taken = Rest.substr(0, Failed ? 0 : Size);
    Rest.remove_prefix(Taken.size());
    return Taken;
  }
  bool finished() const { return !Failed && Rest.empty(); }

  std::string_view Rest;
  bool Failed = false;
};

/// The layout, for a Writer and a Reader alike.
template <typename Archive, typename List>
void transfer(Archive &File, List &Modules) {
  File.list(Modules, [&](auto &Module) {
    File.text(Module.Image);
    File.number(Module.ListsKernels);
    File.list(Module.Kernels, [&](auto &Kernel) {
      File.text(Kernel.Name);
      File.text(Kernel.Symbol);
      File.number(Kernel.HasParameters);
      File.number(Kernel.WaitsAtEntry);
      File.list(Kernel.Parameters, [&](auto &Declared) {
        File.number(Declared.Kind, Parameter::Shared);
        File.number(Declared.Const);
        File.number(Declared.Type.Kind, TypeKind::Record);
        File.number(Declared.Type.Lanes);
        File.number(Declared.Type.Size);
        File.number(Declared.Size);
        File.text(Declared.TypeName);
      });
    });
  });
}

} // namespace

std::string seal(std::string_view Label, std::string_view Payload) {
  Writer File{std::string(Magic)};
  File.Bytes.reserve(Label.size() + Payload.size() + 5 * NumberBytes);
  File.number(Version);
  File.text(Label);
  File.text(Payload);
  File.number(checksum(File.Bytes));
  return std::move(File.Bytes);
}

bool isSealed(std::string_view Bytes) {
  return Bytes.substr(0, Magic.size()) == Magic;
}

Expected<Unsealed> unseal(std::string_view Bytes) {
  Reader File{Bytes};
  File.take(Magic.size());
  std::uint64_t Written = 0;
  File.number(Written);
  if (!File.Failed && Written != Version)
    return invalid("the binary is damaged, or has format version ", Written,
                   "; this library reads version ", Version);
  Unsealed Parts;
  std::uint64_t Sum = 0;
  File.text(Parts.Label);
  File.text(Parts.Payload);
  File.number(Sum);
  if (!File.finished() ||
      Sum != checksum(Bytes.substr(0, Bytes.size() - NumberBytes)))
    return damaged();
  return Parts;
}

std::string writeModules(const std::vector<SavedModule> &Modules) {
  Writer File;
  transfer(File, Modules);
  return std::move(File.Bytes);
}

Expected<std::vector<SavedModule>> readModules(std::string_view Bytes) {
  Reader File{Bytes};
  std::vector<SavedModule> Modules;
  transfer(File, Modules);
  if (!File.finished() || Modules.empty())
    return damaged();
  return Modules;
}

} // namespace acxxel::core
