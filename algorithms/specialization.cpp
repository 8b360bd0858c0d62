#include "algorithms/specialization.h"

#include "algorithms/entry.h"
#include "algorithms/join.h"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <unordered_map>

namespace acxxel::algorithms {
namespace {

using detail::Access;
using detail::Job;
using detail::Operand;
using detail::Skeleton;

constexpr const char *ShapeVariable = "ACXXEL_ALGORITHM_SHAPE";

struct SkeletonNames {
  const char *Macro;
  const char *Kernel;
};
constexpr SkeletonNames Names[] = {{"ACXXEL_TRANSFORM", "acxxelTransform"},
                                   {"ACXXEL_REDUCE", "acxxelReduce"},
                                   {"ACXXEL_SCAN", "acxxelScan"}};

std::string typeName(TypeCode Type) {
  if (Type.Kind == TypeKind::Float)
    return Type.Size == sizeof(float) ? "float" : "double";
  return (Type.Kind == TypeKind::Signed ? "int" : "uint") +
         std::to_string(8 * Type.Size) + "_t";
}

/// All that decides a specialization.
struct Request {
  Platform &Owner;
  int Device;
  const Job &Work;
  Span<const Operand> Operands;
  std::string_view Shape; ///< The environment's choice, if any.

  /// Whether the results are integers only because the initial value is one,
  /// which is easily a slip.
  bool needsIntegers() const {
    return Work.OnHost && Work.Transform &&
           Work.Output.Type.Kind != TypeKind::Float;
  }
  std::string key() const;
  Expected<TileShape> chooseTile() const;
  Expected<Specialization> build() const;
  Expected<Program> compile(const ProgramOptions &Settings) const;
  std::string describe() const;
};

std::string Request::key() const {
  std::string Key;
  Key.reserve(128);
  const auto AddAddress = [&Key](const void *Lasting) {
    Key.append(reinterpret_cast<const char *>(&Lasting), sizeof(Lasting));
  };
  AddAddress(&Owner); // Each wrapped context is a platform of the same name.
  addToKey(Key, std::to_string(Device));
  addToKey(Key, Shape);
  Key += {static_cast<char>(Work.Kind), static_cast<char>(needsIntegers())};
  const auto AddType = [&Key](const Operand &Each) {
    Key += {Each.IsMemory ? 'M' : 'S', static_cast<char>(Each.Type.Kind),
            static_cast<char>(Each.Type.Size)};
  };
  AddType(Work.Output);
  std::for_each(Operands.begin(), Operands.end(), AddType);
  for (const Operator *Each : {Work.Transform, Work.Combine}) {
    Key += '|';
    if (Each) {
      addToKey(Key, Access::state(*Each).Expression);
      AddAddress(&codeOf(Access::state(*Each).Definitions));
    }
  }
  return Key;
}

Expected<TileShape> Request::chooseTile() const {
  if (!Shape.empty() && Shape != "cpu" && Shape != "gpu")
    return invalid(std::string(ShapeVariable) + " is '" + std::string(Shape) +
                   "', not cpu or gpu");
  const Expected<DeviceInfo> Found = Owner.getDeviceInfo(Device);
  if (Found.isError())
    return Found.getError();
  const DeviceInfo &Info = Found.getValue();

  std::uint32_t Widest = Work.Output.Type.Size;
  bool UsesDouble = typeName(Work.Output.Type) == "double";
  for (const Operand &Each : Operands) {
    Widest = std::max(Widest, Each.IsMemory ? Each.Type.Size : 0);
    UsesDouble = UsesDouble || typeName(Each.Type) == "double";
  }
  if (UsesDouble && !Info.HasDouble)
    return Status(StatusCode::Unsupported, Info.Name + " has no double");

  const bool Scans = Work.Kind == Skeleton::Scan;
  int Threads = Scans ? 128 : 256;
  while (Threads > Info.MaxBlockSize)
    Threads /= 2;
  if (Threads < 16 ||
      (Shape.empty() ? Info.Kind == DeviceKind::CPU : Shape == "cpu"))
    return TileShape{1, Scans ? 2048 : 4096, 16, Info.ComputeUnits};

  // A load has at most 16 bytes. A scan's block must keep many of them in
  // flight, to make up for its wait; only a GPU has the registers for that.
  const int Lanes = 16 / static_cast<int>(Widest);
  const int Items = Info.Kind != DeviceKind::GPU ? 16 : Scans ? 64 : 32;
  const int Rows =
      Work.Kind == Skeleton::Transform ? 2 : Items / std::max(Lanes, 4);
  return TileShape{Threads, Rows, Lanes, Info.ComputeUnits};
}

Expected<Program> Request::compile(const ProgramOptions &Settings) const {
  const Expected<SourceCode> Joined = join(Settings, Work);
  if (Joined.isError())
    return Joined.getError();
  return Owner.createProgramFromSource(Joined.getValue().program(),
                                       Joined.getValue().Options, Device);
}

std::string Request::describe() const {
  std::string Text;
  if (Work.Transform) {
    Text = "the transform \"" + Access::state(*Work.Transform).Expression +
           "\" of (";
    char Name = 'a';
    for (const Operand &Each : Operands) {
      Text += (Name == 'a' ? "" : ", ") + typeName(Each.Type) + ' ' + Name;
      ++Name;
    }
    Text += Work.Combine ? ") with " : ")";
  }
  if (Work.Combine)
    Text += "the operator \"" + Access::state(*Work.Combine).Expression +
            "\" on " + typeName(Work.Output.Type);
  return Text;
}

Expected<Specialization> Request::build() const {
  const Expected<TileShape> Chosen = chooseTile();
  if (Chosen.isError())
    return Chosen.getError();
  const TileShape &Tile = Chosen.getValue();

  std::string List;
  char Name = 'a';
  for (const Operand &Each : Operands)
    List += (Each.IsMemory ? "Memory(" : "Scalar(") + typeName(Each.Type) +
            ", " + Name++ + ") ";
  const SkeletonNames &Named = Names[static_cast<int>(Work.Kind)];
  const Expected<Program> Built =
      compile(ProgramOptions()
                  .define(Named.Macro)
                  .define("ACXXEL_VALUE", typeName(Work.Output.Type))
                  .define("ACXXEL_NEEDS_INTEGERS", needsIntegers())
                  .define("ACXXEL_OPERANDS(Memory, Scalar)", List)
                  .define("ACXXEL_THREADS", Tile.Threads)
                  .define("ACXXEL_ROWS", Tile.Rows)
                  .define("ACXXEL_LANES", Tile.Lanes)
                  .define("ACXXEL_CORES", Tile.Cores));
  if (Built.isError())
    return within(describe(), Built.getError());
  const Expected<Kernel> Function = Built.getValue().createKernel(Named.Kernel);
  if (Function.isError())
    return Function.getError();
  return Specialization{Function.getValue(), Tile};
}

/// Has a lock of its own, so that a build holds up only those who need it.
struct Entry {
  std::mutex Mutex;
  std::optional<Specialization> Built;
};

Entry &entryFor(std::string Key) {
  static std::mutex Mutex;
  // Never destroyed, because another static's destructor may need it.
  static auto &Entries = *new std::unordered_map<std::string, Entry>();
  const std::lock_guard Lock(Mutex);
  return Entries[std::move(Key)];
}

} // namespace

Expected<const Specialization *> specialize(const Stream &Target,
                                            const Job &Work,
                                            Span<const Operand> Operands) {
  for (const Operator *Each : {Work.Transform, Work.Combine})
    if (Each)
      if (const Status &Problem =
              Access::state(Access::state(*Each).Definitions).getError();
          Problem.isError())
        return Problem;

  const char *Shape = secure_getenv(ShapeVariable);
  const Request Wanted = {*Target.getPlatform(), Target.getDeviceIndex(), Work,
                          Operands, Shape ? Shape : ""};
  Entry &Slot = entryFor(Wanted.key());
  const std::lock_guard Lock(Slot.Mutex);
  if (!Slot.Built) {
    Expected<Specialization> Made = Wanted.build();
    if (Made.isError())
      return Made.getError();
    Slot.Built = Made.takeValue();
  }
  return &*Slot.Built;
}

} // namespace acxxel::algorithms
