#include "backends/opencl_signature.h"

#include "backends/type_names.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace acxxel::opencl {
namespace {

using backend::Parameter;
using backend::Signature;
using backends::consumePrefix;
using backends::consumeSuffix;
using drivers::CL;
using drivers::Owned;
using drivers::query;
using drivers::queryText;

constexpr std::string_view Scalars[] = {"char",  "uchar", "short", "ushort",
                                        "int",   "uint",  "long",  "ulong",
                                        "float", "double"};
constexpr std::string_view Widths[] = {"", "2", "3", "4", "8", "16"};

/// A probe's answers; 0 is no valid work-group size.
enum Answer : unsigned char { Other = 1, Struct, FirstScalar };

std::string probeName(std::size_t Index) {
  return "acxxel_probe_" + std::to_string(Index);
}

std::optional<TypeCode> findBuiltinType(std::string_view Name) {
  std::optional<TypeCode> Type = backends::findBuiltinType(Name, 16);
  if (Type && Type->Lanes == 3) // Stored and passed as four.
    Type->Lanes = 4;
  return Type;
}

void setType(Parameter &Declared, TypeCode Type) {
  Declared.Type = Type;
  if (Declared.Kind == Parameter::Value)
    Declared.Size = Type.Size * Type.Lanes;
}

/// The type of the value or of the elements, out of the whole TypeName.
std::string_view elementName(const Parameter &Declared) {
  std::string_view Name = Declared.TypeName;
  for (const char *Qualifier :
       {"__global ", "__constant ", "__local ", "const "})
    consumePrefix(Name, Qualifier);
  if (Declared.Kind != Parameter::Value)
    consumeSuffix(Name, "*");
  consumeSuffix(Name, " ");
  return Name;
}

Parameter readParameter(cl_kernel Kernel, cl_uint Index) {
  const auto Get = CL.GetKernelArgInfo;
  const std::string Type =
      queryText(Get, Kernel, Index, cl_uint{CL_KERNEL_ARG_TYPE_NAME});
  const auto Space = query<cl_kernel_arg_address_qualifier>(
      Get, Kernel, Index, cl_uint{CL_KERNEL_ARG_ADDRESS_QUALIFIER});
  const auto Qualifiers = query<cl_kernel_arg_type_qualifier>(
      Get, Kernel, Index, cl_uint{CL_KERNEL_ARG_TYPE_QUALIFIER});
  const auto Access = query<cl_kernel_arg_access_qualifier>(
      Get, Kernel, Index, cl_uint{CL_KERNEL_ARG_ACCESS_QUALIFIER});

  Parameter Declared;
  Declared.TypeName = Type;
  if (Type.empty()) // A binary without argument info.
    return Declared;
  if (Type == "sampler_t" || Access == CL_KERNEL_ARG_ACCESS_READ_ONLY ||
      Access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ||
      Access == CL_KERNEL_ARG_ACCESS_READ_WRITE) {
    if (Type.back() != '*') { // An image, a pipe or a sampler.
      Declared.Size = sizeof(cl_mem);
      return Declared;
    }
  }

  const std::string Const =
      Qualifiers & CL_KERNEL_ARG_TYPE_CONST ? "const " : "";
  switch (Space) {
  case CL_KERNEL_ARG_ADDRESS_GLOBAL:
    Declared = {Parameter::Pointer,
                !Const.empty(),
                {},
                sizeof(cl_mem),
                "__global " + Const + Type};
    break;
  case CL_KERNEL_ARG_ADDRESS_CONSTANT:
    Declared = {
        Parameter::Pointer, true, {}, sizeof(cl_mem), "__constant " + Type};
    break;
  case CL_KERNEL_ARG_ADDRESS_LOCAL:
    Declared = {Parameter::Shared, false, {}, 0, "__local " + Type};
    break;
  default:
    Declared.Kind = Parameter::Value;
  }
  setType(Declared,
          findBuiltinType(elementName(Declared)).value_or(TypeCode()));
  return Declared;
}

bool canProbe(std::string_view Name) {
  return !Name.empty() && Name != "void" &&
         Name.find_first_of("*([") == std::string_view::npos;
}

TypeCode readAnswer(const std::array<std::size_t, 3> &Told) {
  const auto [Size, Kind, Width] = Told;
  if (Kind >= FirstScalar && Kind - FirstScalar < std::size(Scalars) &&
      Width - 1 < std::size(Widths))
    return findBuiltinType(std::string(Scalars[Kind - FirstScalar])
                               .append(Widths[Width - 1]))
        .value_or(TypeCode());
  return {Kind == Struct ? TypeKind::Record : TypeKind::Unknown, 1,
          static_cast<std::uint32_t>(Size)};
}

} // namespace

Expected<std::vector<Signature>> readKernels(cl_program Program) {
  // NVIDIA's driver crashes when it is asked for no names.
  if (query<std::size_t>(CL.GetProgramInfo, Program,
                         cl_uint{CL_PROGRAM_NUM_KERNELS}) == 0)
    return std::vector<Signature>();
  const std::string Names =
      queryText(CL.GetProgramInfo, Program, cl_uint{CL_PROGRAM_KERNEL_NAMES});
  std::vector<Signature> Kernels;
  for (std::size_t Start = 0; Start < Names.size();) {
    const std::size_t End = std::min(Names.find(';', Start), Names.size());
    Signature &Kernel = Kernels.emplace_back();
    Kernel.Name = Kernel.Symbol = Names.substr(Start, End - Start);
    Start = End + 1;
    // PoCL's name for a kernel that is called like a built-in function.
    if (std::string_view Plain = Kernel.Symbol; consumePrefix(Plain, "_cl_"))
      Kernel.Name = Plain;

    cl_int Result = CL_SUCCESS;
    const Owned<cl_kernel> Made(
        CL.CreateKernel(Program, Kernel.Symbol.c_str(), &Result));
    ACXXEL_TRY(drivers::checkCL(Result, "clCreateKernel"));
    const auto Count = query<cl_uint>(CL.GetKernelInfo, Made.get(),
                                      cl_uint{CL_KERNEL_NUM_ARGS});
    for (cl_uint Index = 0; Index < Count; ++Index)
      Kernel.Parameters.push_back(readParameter(Made.get(), Index));
  }
  return Kernels;
}

std::vector<std::string> findUnknownTypes(const std::vector<Signature> &Kernels,
                                          bool Pointees) {
  std::set<std::string> Types;
  for (const Signature &Kernel : Kernels)
    for (const Parameter &Declared : Kernel.Parameters)
      if (Declared.Kind != Parameter::Opaque &&
          (Pointees || Declared.Kind == Parameter::Value) &&
          Declared.Type.Kind == TypeKind::Unknown &&
          canProbe(elementName(Declared)))
        Types.emplace(elementName(Declared));
  return {Types.begin(), Types.end()};
}

std::string writeProbe(const std::vector<std::string> &Types) {
  // Each macro is a chain of `matches ? answer :`.
  std::string Kind = "#define ACXXEL_PROBE_KIND(T) ";
  std::string Width = "#define ACXXEL_PROBE_WIDTH(T) ";
  for (std::size_t S = 0; S < std::size(Scalars); ++S) {
    for (std::size_t W = 0; W < std::size(Widths); ++W) {
      const std::string Test =
          std::string(Scalars[S] == "double" ? "ACXXEL_PROBE_FP64(T, "
                                             : "ACXXEL_PROBE_IS(T, ")
              .append(Scalars[S])
              .append(Widths[W])
              .append(") ? ");
      Kind += Test + std::to_string(FirstScalar + S) + " : ";
      Width += Test + std::to_string(W + 1) + " : ";
    }
  }
  // The classes of a struct and of a union are 12 and 13.
  std::string Source = R"(

#define ACXXEL_PROBE_IS __builtin_types_compatible_p
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define ACXXEL_PROBE_FP64 ACXXEL_PROBE_IS
#else
#define ACXXEL_PROBE_FP64(T, U) 0
#endif
#define ACXXEL_PROBE(T) __kernel __attribute__((reqd_work_group_size( \
    sizeof(T), ACXXEL_PROBE_KIND(T), ACXXEL_PROBE_WIDTH(T)))) void
)" + Kind + "__builtin_classify_type(*(T *)0) / 2 == 6 ? " +
                       std::to_string(Struct) + " : " + std::to_string(Other) +
                       "\n" + Width + "1\n";
  for (std::size_t Index = 0; Index < Types.size(); ++Index)
    Source += "ACXXEL_PROBE(" + Types[Index] + ") " + probeName(Index) +
              "(void) {}\n";
  return Source;
}

void readProbe(cl_program Probe, cl_device_id Device,
               const std::vector<std::string> &Types,
               std::vector<Signature> &Kernels) {
  std::map<std::string_view, TypeCode> Answers;
  for (std::size_t Index = 0; Index < Types.size(); ++Index)
    if (const Owned<cl_kernel> Made{
            CL.CreateKernel(Probe, probeName(Index).c_str(), nullptr)})
      Answers[Types[Index]] = readAnswer(query<std::array<std::size_t, 3>>(
          CL.GetKernelWorkGroupInfo, Made.get(), Device,
          cl_uint{CL_KERNEL_COMPILE_WORK_GROUP_SIZE}));
  for (Signature &Kernel : Kernels)
    for (Parameter &Declared : Kernel.Parameters)
      if (const auto Found = Answers.find(elementName(Declared));
          Found != Answers.end())
        setType(Declared, Found->second);
}

} // namespace acxxel::opencl
