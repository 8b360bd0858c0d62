#include "backends/opencl_offsets.h"

#include "backends/tokens.h"

#include <optional>

namespace acxxel::opencl {

namespace {

/// Whether the program has variables in global memory, of which a second build
/// would have its own.
bool hasGlobalVariables(const std::vector<std::string_view> &Code) {
  int Depth = 0;
  bool Global = false;
  bool Typedef = false;
  bool Static = false;
  for (const std::string_view Token : Code) {
    if (Token == "(" || Token == "{" || Token == ")" || Token == "}")
      Depth += Token == "(" || Token == "{" ? 1 : -1;
    Typedef |= Token == "typedef";
    Static |= Token == "static";
    Global |=
        (Depth == 0 || Static) &&
        (Token == "global" || Token == "__global" || Token == "ACXXEL_GLOBAL");
    if (Global && !Typedef && (Token == ";" || Token == "="))
      return true;
    if (Token.find_first_of(";(){}") == 0)
      Global = Typedef = Static = false;
  }
  return false;
}

struct ParameterList {
  std::vector<std::string_view> Names;
  std::size_t Close;                    ///< The token that ends it.
  std::vector<std::string_view> Consts; ///< Each `const` that follows a `*`.
};

/// Nothing if directives or macros might hide the real parameters.
std::optional<ParameterList>
readList(const std::vector<std::string_view> &Tokens, std::size_t Open) {
  ParameterList List = {{{}}, Open + 1, {}};
  bool AfterStar = false;
  for (; List.Close < Tokens.size() && Tokens[List.Close] != ")";
       ++List.Close) {
    const std::string_view Token = Tokens[List.Close];
    if (Token == "#")
      return std::nullopt;
    AfterStar = Token == "*" || (AfterStar && Token != ",");
    if (AfterStar && Token == "const") {
      List.Consts.push_back(Token);
    } else if (Token == "(") {
      // As in ACXXEL_SHARED_ARRAY(float).
      for (++List.Close;
           List.Close < Tokens.size() && Tokens[List.Close] != ")";
           ++List.Close)
        if (Tokens[List.Close] == "(" || Tokens[List.Close] == ",")
          return std::nullopt;
      List.Names.back() = {};
    } else if (Token == ",") {
      List.Names.emplace_back();
    } else if (backends::isWordCharacter(Token.front())) {
      List.Names.back() = Token;
    }
  }
  if (List.Close + 1 >= Tokens.size())
    return std::nullopt;
  return List;
}

std::string offsetName(std::size_t Position) {
  return "acxxel_offset_" + std::to_string(Position);
}

/// An expression for the pointer \p Name, moved by its offset.
std::string moved(const backend::Signature &Kernel, std::size_t Position,
                  const std::string &Name) {
  const bool Constant =
      Kernel.Parameters[Position].TypeName.rfind("__constant", 0) == 0;
  return "(__typeof__(" + Name + "))((" +
         (Constant ? "__constant" : "__global") + " char *)" + Name + " + " +
         offsetName(Position) + ")";
}

std::string addCaller(std::string_view Source, const backend::Signature &Kernel,
                      const backend::Function &Callee) {
  std::string Parameters;
  std::string Offsets;
  std::string Arguments;
  for (std::size_t I = 0; I < Kernel.Parameters.size(); ++I) {
    const std::string Name = "acxxel_argument_" + std::to_string(I);
    const char *Comma = I == 0 ? "" : ", ";
    const bool IsPointer =
        Kernel.Parameters[I].Kind == backend::Parameter::Pointer;
    Parameters.append(Comma)
        .append(Kernel.Parameters[I].TypeName)
        .append(" ")
        .append(Name);
    Arguments.append(Comma).append(IsPointer ? moved(Kernel, I, Name) : Name);
    if (IsPointer)
      Offsets.append(", ulong ").append(offsetName(I));
  }
  const unsigned (&Block)[3] = Callee.RequiredBlock;
  const std::string Attribute = Block[0] == 0
                                    ? ""
                                    : "__attribute__((reqd_work_group_size(" +
                                          std::to_string(Block[0]) + ", " +
                                          std::to_string(Block[1]) + ", " +
                                          std::to_string(Block[2]) + "))) ";
  return "#define " + Kernel.Symbol + " acxxel_callee\n" + std::string(Source) +
         "\n\n#undef " + Kernel.Symbol + "\n__kernel " + Attribute + "void " +
         Kernel.Symbol + "(" + Parameters + Offsets + ") { acxxel_callee(" +
         Arguments + "); }\n";
}

} // namespace

std::string addOffsets(std::string_view Source,
                       const backend::Signature &Kernel,
                       const backend::Function *Callable) {
  const std::vector<std::string_view> Tokens = backends::tokenize(Source);
  if (hasGlobalVariables(backends::withoutDirectives(Source, Tokens)))
    return std::string(Source);
  std::string Result;
  bool Defined = false;
  const char *Copied = Source.data();
  const auto InsertAt = [&](const char *Place, const std::string &Text) {
    Result.append(std::exchange(Copied, Place), Place).append(Text);
  };

  for (std::size_t At = 1; At + 1 < Tokens.size(); ++At) {
    if (Tokens[At] != Kernel.Name || Tokens[At + 1] != "(")
      continue;
    const std::optional<ParameterList> List = readList(Tokens, At + 1);
    if (!List || List->Names.size() != Kernel.Parameters.size())
      continue;
    const std::string_view After = Tokens[List->Close + 1];
    if (After != "{" && !(After == ";" && Tokens[At - 1] == "void"))
      continue;

    std::string Added;
    std::string Moves;
    for (std::size_t I = 0; I < List->Names.size(); ++I) {
      if (Kernel.Parameters[I].Kind != backend::Parameter::Pointer)
        continue;
      const std::string Name(List->Names[I]);
      Added.append(", ulong ").append(offsetName(I));
      Moves.append(Name)
          .append(" = ")
          .append(moved(Kernel, I, Name))
          .append("; ");
    }
    // The pointers are about to be assigned to.
    for (const std::string_view Const : List->Consts) {
      InsertAt(Const.data(), "");
      Copied += Const.size();
    }
    InsertAt(Tokens[List->Close].data(), Added);
    if (After == "{")
      InsertAt(After.data() + 1, Moves);
    Defined |= After == "{";
    At = List->Close;
  }
  if (!Defined)
    return Callable ? addCaller(Source, Kernel, *Callable)
                    : std::string(Source);
  return Result.append(Copied, Source.data() + Source.size());
}

} // namespace acxxel::opencl
