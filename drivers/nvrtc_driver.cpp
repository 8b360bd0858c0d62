#include "drivers/nvrtc_driver.h"

#include "drivers/library.h"

#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace acxxel::drivers {
namespace {

constexpr int OldestMajor = 12;
constexpr const char *Advice =
    "to compile CUDA C++ at run time, install the CUDA toolkit's NVRTC, no "
    "newer than the driver, or set CUDA_HOME";

bool exists(const std::string &Path) { return access(Path.c_str(), R_OK) == 0; }

std::string folderOf(const std::string &Path) {
  return Path.substr(0, Path.rfind('/'));
}

std::string libraryName(int Major) {
  return "libnvrtc.so." + std::to_string(Major);
}

std::vector<std::string> toolkitRoots() {
  std::vector<std::string> Roots;
  for (const char *Variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const char *Root = secure_getenv(Variable); Root && *Root)
      Roots.emplace_back(Root);
  Roots.emplace_back(ACXXEL_CUDA_TOOLKIT_ROOT);
  Roots.emplace_back("/usr/local/cuda");
  return Roots;
}

std::vector<std::string> libraryFolders() {
  std::vector<std::string> Folders;
  const char *Search = secure_getenv("LD_LIBRARY_PATH");
  for (std::string_view Rest = Search ? Search : ""; !Rest.empty();) {
    const std::size_t End = std::min(Rest.find(':'), Rest.size());
    if (End > 0)
      Folders.emplace_back(Rest.substr(0, End));
    Rest.remove_prefix(std::min(End + 1, Rest.size()));
  }
  for (const std::string &Root : toolkitRoots())
    for (const char *Folder : {"/lib64", "/lib"})
      Folders.push_back(Root + Folder);
  return Folders;
}

std::string findLibrary(int NewestMajor) {
  const std::vector<std::string> Folders = libraryFolders();
  for (const std::string &Folder : Folders)
    for (int Major = NewestMajor; Major >= OldestMajor; --Major)
      if (std::string Path = Folder + "/" + libraryName(Major); exists(Path))
        return Path;
  // The loader knows more places, but tells only by opening the library.
  for (int Major = NewestMajor; Major >= OldestMajor; --Major) {
    const Expected<void *> Library = openLibrary(libraryName(Major), Advice);
    link_map *Loaded = nullptr;
    if (!Library.isError() && dlinfo(Library.getValue(), RTLD_DI_LINKMAP,
                                     static_cast<void *>(&Loaded)) == 0)
      return Loaded->l_name;
  }
  return libraryName(NewestMajor);
}

std::vector<std::string> findHeaders(const std::string &Library) {
  std::vector<std::string> Roots = toolkitRoots();
  Roots.insert(Roots.begin(),
               {folderOf(Library) + "/..", folderOf(Library) + "/../.."});
  for (const std::string &Root : Roots)
    if (exists(Root + "/include/cuda_fp16.h"))
      return {Root + "/include", Root + "/include/cccl"};
  return {};
}

} // namespace

NVRTC::NVRTC(int DriverMajor)
    : Path(findLibrary(std::max(DriverMajor, OldestMajor))), Identity(Path),
      IncludeDirectories(findHeaders(Path)) {
  if (struct stat File{}; stat(Path.c_str(), &File) == 0)
    Identity += " " + std::to_string(File.st_size) + " " +
                std::to_string(File.st_mtime);
}

Status NVRTC::open() {
  const std::lock_guard Lock(Mutex);
  if (Opened)
    return {};
  const Expected<void *> Library = openLibrary(Path, Advice);
  if (Library.isError())
    return Library.getError();
#define ACXXEL_RESOLVE(Name)                                                   \
  if (!resolve(Library.getValue(), "nvrtc" #Name, Name))                       \
    return missingSymbol(Path, "nvrtc" #Name, Advice);
  ACXXEL_NVRTC_REQUIRED(ACXXEL_RESOLVE)
#undef ACXXEL_RESOLVE

  // NVRTC opens this one by its bare name, which fails outside the loader's
  // path unless it is open already. If it is missing, the build log says so.
  int Major = 0;
  int Minor = 0;
  Version(&Major, &Minor);
  (void)openLibrary(folderOf(Path) + "/libnvrtc-builtins.so." +
                        std::to_string(Major) + "." + std::to_string(Minor),
                    Advice);
  Opened = true;
  return {};
}

Status NVRTC::check(nvrtcResult Result, const char *Call) const {
  if (Result == NVRTC_SUCCESS)
    return {};
  return {Result == NVRTC_ERROR_OUT_OF_MEMORY ? StatusCode::OutOfMemory
                                              : StatusCode::DriverError,
          std::string(Call) + " failed with " + GetErrorString(Result),
          static_cast<int>(Result)};
}

} // namespace acxxel::drivers
