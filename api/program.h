/// \file
/// Programs, their build options, and kernels.

#ifndef ACXXEL_PROGRAM_H
#define ACXXEL_PROGRAM_H

#include <acxxel/fixed_vector.h>
#include <acxxel/handle.h>
#include <acxxel/native.h>
#include <acxxel/span.h>
#include <acxxel/status.h>

#include <string>
#include <type_traits>

namespace acxxel {

/// The text of a program: a string, a C string, an array or a span.
class SourceText : public Span<const char> {
public:
  using Span::Span;

  /// Views a span.
  SourceText(Span<const char> Text) noexcept : Span(Text) {}

  /// Views a C string.
  template <typename Pointer,
            typename = std::enable_if_t<std::is_same_v<Pointer, const char *> ||
                                        std::is_same_v<Pointer, char *>>>
  SourceText(const Pointer &Text) noexcept
      : Span(Text, Text ? std::char_traits<char>::length(Text) : 0) {}
};

/// A file that `acxxel_embed_program` built into the executable.
struct EmbeddedFile {
  const char *Path;      ///< Its path, relative to the others.
  Span<const char> Text; ///< Its content.
};

/// A kernel file and its includes, as `acxxel_embed_program` declares them.
struct EmbeddedProgram {
  Span<const EmbeddedFile> Files; ///< The kernel file, then its includes.
  /// Where includes are looked for among the files, besides next to the file
  /// that includes them.
  Span<const char *const> IncludeDirectories;
};

/// Defines, include directories and compiler flags for a build. Bad ones are
/// reported by the build.
class ProgramOptions {
public:
  /// Defines a macro as the given source text.
  ProgramOptions &define(const std::string &Name,
                         const std::string &Value = "1") {
    State.push_back({Option::Define, Name, Value});
    return *this;
  }

  /// Defines a macro as a literal of exactly this number, under any locale.
  template <typename Number,
            typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
  ProgramOptions &define(const std::string &Name, Number Value) {
    return define(Name, literal(+Value));
  }

  /// Adds a directory to search for includes.
  ProgramOptions &includeDirectory(const std::string &Path) {
    State.push_back({Option::IncludeDirectory, Path, {}});
    return *this;
  }

  /// Adds one option for the backend's compiler.
  ProgramOptions &flag(const std::string &Text) {
    State.push_back({Option::Flag, Text, {}});
    return *this;
  }

private:
  friend struct detail::Access;

  struct Option {
    enum Form : unsigned char { Define, IncludeDirectory, Flag };
    // In C++20 nvcc fails on an aggregate here, and on strings taken by value.
    // NOLINTNEXTLINE(modernize-pass-by-value)
    Option(Form Which, const std::string &First, const std::string &Second)
        : Kind(Which), Text(First), Value(Second) {}
    Form Kind;
    std::string Text;
    std::string Value;
  };

  ACXXEL_API static std::string literal(int Value);
  ACXXEL_API static std::string literal(unsigned Value);
  ACXXEL_API static std::string literal(long Value);
  ACXXEL_API static std::string literal(unsigned long Value);
  ACXXEL_API static std::string literal(long long Value);
  ACXXEL_API static std::string literal(unsigned long long Value);
  ACXXEL_API static std::string literal(float Value);
  ACXXEL_API static std::string literal(double Value);

  FixedVector<Option, 4> State;
};

namespace detail {

struct FileText {
  std::string Path;
  std::string Text;
};

/// Reads files as a build does: the one on disk at \p Path; or else \p
/// Program's of that path, with every header that it may include.
ACXXEL_API Expected<FixedVector<FileText, 1>>
readSources(const std::string &Path, const EmbeddedProgram *Program = nullptr,
            const ProgramOptions &Options = {});

} // namespace detail

/// What is known of a compiled kernel.
struct KernelInfo {
  std::string Name;                  ///< As written in the source.
  int MaxBlockSize = 0;              ///< The most threads a block may have.
  int Registers = -1;                ///< Per thread, or -1 if not known.
  std::size_t StaticSharedBytes = 0; ///< Shared memory that it declares.
};

/// A function that runs on one device. Copies share it, and it keeps its
/// program alive. Thread-safe.
class Kernel {
public:
  /// No kernel, like one that was moved from.
  Kernel() noexcept = default;

  /// The kernel's name, limits and resource use.
  ACXXEL_API Expected<KernelInfo> getInfo() const noexcept;

  /// The `CUfunction` or `cl_kernel`, which this object still owns.
  template <typename Native = void *>
  Expected<Native> getNativeHandle() const noexcept {
    return detail::castNative<Native>(nativeHandle());
  }

private:
  friend struct detail::Access;
  explicit Kernel(detail::Handle Target) noexcept : State(std::move(Target)) {}
  ACXXEL_API Expected<void *> nativeHandle() const noexcept;

  detail::Handle State;
};

/// Compiled kernels for one device. Copies share them. Thread-safe.
class Program {
public:
  /// No program, like one that was moved from.
  Program() noexcept = default;

  /// Finds a kernel by its name in the source. On CUDA a name such as
  /// `saxpy<double>` instantiates a template.
  ACXXEL_API Expected<Kernel>
  createKernel(const std::string &Name) const noexcept;

  /// The program's bytes for Platform::createProgramFromBinary, with its
  /// kernels' signatures and a checksum.
  ACXXEL_API Expected<std::string> getBinary() const noexcept;

  /// The driver's own form of the program, such as a cubin, for other tools.
  ACXXEL_API Expected<std::string> getNativeBinary() const noexcept;

  /// The `CUmodule` or `cl_program`, which this object still owns.
  template <typename Native = void *>
  Expected<Native> getNativeHandle() const noexcept {
    return detail::castNative<Native>(nativeHandle());
  }

private:
  friend struct detail::Access;
  explicit Program(detail::Handle Target) noexcept : State(std::move(Target)) {}
  ACXXEL_API Expected<void *> nativeHandle() const noexcept;

  detail::Handle State;
};

} // namespace acxxel

#endif
