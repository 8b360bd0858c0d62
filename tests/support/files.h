// A directory of files for one test.

#ifndef ACXXEL_TESTS_SUPPORT_FILES_H
#define ACXXEL_TESTS_SUPPORT_FILES_H

#include "support/process.h"

#include <filesystem>
#include <fstream>
#include <sstream>

namespace acxxel::test {

inline std::string readFile(const std::filesystem::path &Path) {
  std::ostringstream Bytes;
  Bytes << std::ifstream(Path, std::ios::binary).rdbuf();
  return Bytes.str();
}

/// Its path has a space and an accent, as people's do.
struct Folder {
  Folder() { std::filesystem::create_directory(Path); }

  /// Writes a file, and returns its path.
  std::string write(const std::string &Name, const std::string &Bytes) const {
    const std::filesystem::path File = std::filesystem::path(Path) / Name;
    std::filesystem::create_directories(File.parent_path());
    std::ofstream(File, std::ios::binary) << Bytes;
    return File;
  }

  std::vector<std::filesystem::path> list() const {
    return {std::filesystem::directory_iterator(Path), {}};
  }

  std::string Path = newScratchDirectory() + "/Zo\xC3\xAB's kernels";
};

} // namespace acxxel::test

#endif
