#include "algorithms/specialization.h"

#include "algorithms/entry.h"
#include "algorithms/kernel_source.h"

#include "Skeletons.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <list>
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

  std::string key() const;
  Expected<TileShape> chooseTile() const;
  Expected<Specialization> build() const;
  Expected<Program> compile(ProgramOptions Options) const;
  std::string describe() const;
};

std::string Request::key() const {
  std::string Key;
  Key.reserve(128);
  // Each wrapped context is a platform of the same name.
  addToKey(Key, std::to_string(reinterpret_cast<std::uintptr_t>(&Owner)));
  addToKey(Key, std::to_string(Device));
  addToKey(Key, Shape);
  Key += static_cast<char>(Work.Kind);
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
      addSourceToKey(Key, Access::state(*Each).Definitions);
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
    return TileShape{1, 4096, 16, Info.ComputeUnits};

  // A load has at most 16 bytes. A scan's block must keep many of them in
  // flight, to make up for its wait; only a GPU has the registers for that.
  const int Lanes = 16 / static_cast<int>(Widest);
  const int Items = Info.Kind != DeviceKind::GPU ? 16 : Scans ? 64 : 32;
  const int Rows =
      Work.Kind == Skeleton::Transform ? 2 : Items / std::max(Lanes, 4);
  return TileShape{Threads, Rows, Lanes, Info.ComputeUnits};
}

/// Builds the skeletons and the user's files as one embedded program.
Expected<Program> Request::compile(ProgramOptions Options) const {
  std::vector<EmbeddedFile> Files;
  std::vector<const char *> Directories;
  std::list<std::string> Texts;
  const auto Add = [&](const std::string &Path, Span<const char> Text) {
    Files.push_back({Texts.emplace_back(Path).c_str(), Text});
  };
  const std::string Home = "acxxel-algorithms/";
  for (const EmbeddedFile &File : Skeletons.Files)
    Add(Home + File.Path, File.Text);

  // The options define every macro, and so check it. Only its own source and
  // expression may see one, so the files take it away and give it again.
  std::string Hidden;
  const Operator Identity("a");
  std::string Previous;
  for (const auto &[Role, Each] :
       {std::pair<std::string, const Operator *>("transform", Work.Transform),
        {"operator", Work.Combine}}) {
    const auto &[Expression, Source] = Access::state(Each ? *Each : Identity);
    Add(Home + Role, Expression);
    std::string Key;
    addSourceToKey(Key, Source);
    std::string &Definitions = Texts.emplace_back();
    if (std::exchange(Previous, Key) != Key) {
      const ProgramOptions &Given = Access::state(Source).Options;
      addOptions(Options, Given);
      const OwnMacros Macros = ownMacrosOf(Given);
      Definitions = Hidden + Macros.Define;
      Hidden += Macros.Undefine;

      const std::string Folder = Role + '/';
      const std::vector<EmbeddedFile> Own = filesOf(Source);
      for (const EmbeddedFile &File : Own)
        Add(std::filesystem::path(Folder + File.Path).lexically_normal(),
            File.Text);
      for (const char *Directory :
           Access::state(Source).Embedded.IncludeDirectories)
        Directories.push_back(Texts.emplace_back(Folder + Directory).c_str());
      if (!Own.empty())
        Definitions.append("#include \"../")
            .append(Folder)
            .append(Own[0].Path) += "\"\n";
    }
    Add(Home + Role + "-definitions", Definitions);
  }
  Add(Home + "hide-macros", Hidden);
  return Owner.createProgramFromSource(EmbeddedProgram{Files, Directories},
                                       Options, Device);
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
  if (Work.Transform && Work.Combine)
    if (Status Clash = checkHeaders(Access::state(*Work.Transform).Definitions,
                                    Access::state(*Work.Combine).Definitions);
        Clash.isError())
      return Clash;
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
              Access::state(Access::state(*Each).Definitions).Problem;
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
