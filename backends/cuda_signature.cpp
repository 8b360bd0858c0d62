#include "backends/cuda_signature.h"

#include "backends/type_names.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>

namespace acxxel::cuda {
namespace {

using backend::Parameter;
using backend::Signature;
using backends::consumePrefix;
using backends::consumeSuffix;
using backends::leadingNumber;
using Views = std::vector<std::string_view>;

constexpr std::size_t None = std::string_view::npos;

/// Splits PTX into words, strings and punctuation, without its comments.
class PTXReader {
public:
  explicit PTXReader(std::string_view Text) : Rest(Text) {}

  /// Empty at the end.
  std::string_view next() {
    for (;;) {
      take(Rest.find_first_not_of(" \t\r\n"));
      if (consumePrefix(Rest, "//"))
        takeThrough("\n");
      else if (consumePrefix(Rest, "/*"))
        takeThrough("*/");
      else if (consumePrefix(Rest, "\""))
        takeThrough("\"");
      else
        break;
    }
    if (Rest.empty() || std::string_view("()[]{},;").find(Rest[0]) != None)
      return take(1);
    return take(Rest.find_first_of(" \t\r\n()[]{},;./\"", 1));
  }

private:
  std::string_view take(std::size_t Count) {
    const std::string_view Taken = Rest.substr(0, Count);
    Rest.remove_prefix(Taken.size());
    return Taken;
  }
  void takeThrough(std::string_view End) {
    take(Rest.find(End));
    take(End.size());
  }

  std::string_view Rest;
};

/// Reads up to and including the `)` of an entry's parameters.
std::vector<Parameter> readPTXParameters(PTXReader &Reader) {
  std::vector<Parameter> Parameters;
  for (std::string_view Word = Reader.next(); !Word.empty() && Word != ")";
       Word = Reader.next()) {
    if (Word == ".param")
      Parameters.emplace_back();
    if (Parameters.empty())
      continue;
    std::uint32_t &Size = Parameters.back().Size;
    if (Word == "[")
      Size *= leadingNumber(Reader.next());
    else if (Size == 0 && Word.size() > 2 && Word[0] == '.')
      Size = leadingNumber(Word.substr(2)) / 8; // As in .u64 and .b8.
  }
  return Parameters;
}

/// Empty unless \p Symbol is a mangled name.
std::string demangle(const std::string &Symbol) {
  // A plain name such as "f" would be read as a type.
  if (Symbol.compare(0, 2, "_Z") != 0)
    return {};
  int Outcome = 0;
  const std::unique_ptr<char, void (*)(void *)> Text(
      abi::__cxa_demangle(Symbol.c_str(), nullptr, nullptr, &Outcome),
      std::free);
  if (Outcome == -1)
    throw std::bad_alloc();
  return Text ? Text.get() : "";
}

/// Cuts the list in brackets off the end of \p Text, and returns its items.
Views takeList(std::string_view &Text) {
  Views Items;
  std::size_t ItemEnd = Text.size() - 1;
  int Depth = 0;
  for (std::size_t At = Text.size(); At-- > 0;) {
    const char Mark = Text[At];
    if (Mark == ')' || Mark == '>')
      ++Depth;
    else if (Mark == '(' || Mark == '<')
      --Depth;
    if (Depth > 1 || (Depth == 1 && Mark != ','))
      continue;
    std::string_view Item = Text.substr(At + 1, ItemEnd - At - 1);
    consumePrefix(Item, " ");
    consumeSuffix(Item, " ");
    if (!Item.empty())
      Items.push_back(Item);
    ItemEnd = At;
    if (Depth <= 0) {
      Text = Text.substr(0, At);
      break;
    }
  }
  std::reverse(Items.begin(), Items.end());
  return Items;
}

/// Removes trailing qualifiers, and says whether `const` was one.
bool consumeQualifiers(std::string_view &Type) {
  consumeSuffix(Type, " restrict");
  consumeSuffix(Type, " volatile");
  return consumeSuffix(Type, " const");
}

/// \p Named stands for a type that is not built in.
TypeCode readType(std::string_view Name, TypeCode Named) {
  // Unlike OpenCL's, CUDA's plain char is the host's.
  if (Name == "char")
    return detail::typeCode<char>();
  // These are not reserved: CUDA has no such vectors, and its half is __half.
  const bool MayBeBuiltin = Name.substr(0, 4) != "half";
  const auto Builtin = backends::findBuiltinType(Name, 4);
  return Builtin && MayBeBuiltin ? *Builtin : Named;
}

void readParameter(std::string_view Type, TypeCode Named, Parameter &Result) {
  Result.TypeName = Type;
  consumeQualifiers(Type);
  Result.Kind = Parameter::Value;
  if (consumeSuffix(Type, "*")) {
    Result.Kind = Parameter::Pointer;
  } else if (Type.find("(*") != None && Type.back() != '>') {
    Result.Kind = Parameter::Pointer; // To an array or a function.
    return;
  } else if (consumeSuffix(Type, "&")) {
    Result.Kind = Parameter::Opaque;
    return;
  } else if (std::string_view Element = Type;
             consumePrefix(Element, "AcxxelSharedArray<") &&
             consumeSuffix(Element, ">")) {
    Result.Kind = Parameter::Shared;
    consumeSuffix(Element, " ");
    Type = Element;
  }
  Result.Const = consumeQualifiers(Type);
  Result.Type = readType(Type, Named);
}

} // namespace

bool isPTX(std::string_view Text) {
  return PTXReader(Text).next() == ".version";
}

std::vector<Signature> readPTXKernels(std::string_view PTX) {
  std::vector<Signature> Kernels;
  PTXReader Reader(PTX);
  for (std::string_view Word = Reader.next(); !Word.empty();
       Word = Reader.next()) {
    if (Word != ".entry")
      continue;
    Signature Kernel;
    Kernel.Symbol = Reader.next();
    Word = Reader.next();
    if (Word == "(") {
      Kernel.Parameters = readPTXParameters(Reader);
      Word = Reader.next();
    }
    if (Word == ";") // Only a declaration.
      continue;
    readMangledName(Kernel);
    Kernels.push_back(std::move(Kernel));
  }
  return Kernels;
}

void readMangledName(Signature &Kernel) {
  Kernel.Name = Kernel.Symbol;
  const std::string Text = demangle(Kernel.Symbol);
  if (Text.empty() || Text.back() != ')')
    return;
  std::string_view Name = Text;
  const Views Types = takeList(Name);
  consumePrefix(Name, "void ");
  Kernel.Name = Name;
  constexpr std::string_view Unnamed = "(anonymous namespace)::";
  for (std::size_t At = 0; (At = Kernel.Name.find(Unnamed, At)) != None;)
    Kernel.Name.erase(At, Unnamed.size());

  if (Types.size() != Kernel.Parameters.size())
    return;
  const bool IsTemplate = consumeSuffix(Name, ">");
  for (std::size_t Index = 0; Index < Types.size(); ++Index) {
    Parameter &Result = Kernel.Parameters[Index];
    readParameter(Types[Index], {}, Result);
    // A template's `typename T::Type` may even be a pointer.
    if (IsTemplate && Result.Kind == Parameter::Value &&
        Result.Type.Kind == TypeKind::Unknown)
      Result.Kind = Parameter::Opaque;
  }
}

bool needsProbe(const Signature &Kernel) {
  return std::any_of(Kernel.Parameters.begin(), Kernel.Parameters.end(),
                     [](const Parameter &Declared) {
                       return Declared.Type.Kind == TypeKind::Unknown;
                     });
}

// For each parameter: its type, its element's size if that is complete, and
// whether that is a struct (1) or an enum (2). The names are out of the reach
// of macros.
const char *const ProbeSource = R"(

#line 1 "<signature probe>"
template <class __T> struct __AcxxelElement { typedef __T __Is; };
template <class __T> struct __AcxxelElement<__T *> { typedef __T __Is; };
template <class __T> struct AcxxelSharedArray;
template <class __T> struct __AcxxelElement<AcxxelSharedArray<__T> > {
  typedef __T __Is;
};
template <class __T, class = void> struct __AcxxelSize {
  static const unsigned __Is = 0;
};
template <class __T> struct __AcxxelSize<__T, decltype(void(sizeof(__T)))> {
  static const unsigned __Is = sizeof(__T);
};
template <class, unsigned, int> struct __AcxxelFacts;
template <class __T, class __E = typename __AcxxelElement<__T>::__Is>
using __AcxxelDescribe =
    __AcxxelFacts<__T, __AcxxelSize<__E>::__Is,
                  __is_class(__E) || __is_union(__E) ? 1 : __is_enum(__E) * 2>;
template <class...> struct __AcxxelList;
template <class> struct __AcxxelKernel;
template <class... __P> struct __AcxxelKernel<void (*)(__P...)> {
  typedef __AcxxelList<__AcxxelDescribe<__P>...> __Is;
};
template <class> __global__ void __AcxxelProbe() {}
)";

std::string probeExpression(const std::string &KernelName) {
  return "&__AcxxelProbe<__AcxxelKernel<decltype(&" + KernelName + ")>::__Is>";
}

void readProbe(const std::string &LoweredName, Signature &Kernel) {
  const std::string Text = demangle(LoweredName);
  std::string_view Probe = Text;
  consumeSuffix(Probe, "()");
  Views List = takeList(Probe);
  if (List.size() != 1)
    return;
  Views Described = takeList(List[0]);
  if (Described.size() != Kernel.Parameters.size())
    return;
  for (std::size_t Index = 0; Index < Described.size(); ++Index) {
    const Views Facts = takeList(Described[Index]);
    if (Facts.size() != 3)
      continue;
    TypeCode Named;
    if (Facts[2] != "0")
      Named = {Facts[2] == "1" ? TypeKind::Record : TypeKind::Enum, 1,
               leadingNumber(Facts[1])};
    readParameter(Facts[0], Named, Kernel.Parameters[Index]);
  }
}

} // namespace acxxel::cuda
