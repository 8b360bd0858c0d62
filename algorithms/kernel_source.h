// The inside of a KernelSource.

#ifndef ACXXEL_ALGORITHMS_KERNEL_SOURCE_H
#define ACXXEL_ALGORITHMS_KERNEL_SOURCE_H

#include <acxxel/algorithms.h>

#include <list>
#include <vector>

namespace acxxel::detail {

/// An embedded program that owns its text, with its options.
class SourceCode {
public:
  SourceCode() = default;
  SourceCode(SourceCode &&) = default; // A copy would view the original.

  /// The first file is the main one.
  void addFile(const std::string &Path, Span<const char> Text);

  /// Adds a program's files and directories, with \p Folder before their paths.
  void addProgram(const std::string &Folder, const EmbeddedProgram &Added);

  EmbeddedProgram program() const { return {Files, Directories}; }

  ProgramOptions Options;

private:
  std::list<std::string> Texts;
  std::vector<EmbeddedFile> Files;
  std::vector<const char *> Directories;
};

} // namespace acxxel::detail

namespace acxxel::algorithms {

using detail::SourceCode;

/// The code of a source that has no error; without files if it has none.
const SourceCode &codeOf(const KernelSource &Source);

/// A cache's key, which no other program or options have.
std::string keyOf(const EmbeddedProgram &Program,
                  const ProgramOptions &Options);

/// Adds \p More after \p Options.
void addOptions(ProgramOptions &Options, const ProgramOptions &More);

} // namespace acxxel::algorithms

#endif
