# Shared by the scripts: where things are, packages, and the build.
# shellcheck shell=bash

Root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BuildDir=${ACXXEL_BUILD_DIR:-$Root/build}

# Installs those of the given Debian packages that are missing. PACKAGE=COMMAND
# also counts as present when COMMAND is on PATH, wherever it came from.
require_packages() {
  local Entry Package Missing=()
  for Entry in "$@"; do
    Package=${Entry%=*}
    if [[ $Entry == *=* ]]; then
      command -v "${Entry#*=}" >/dev/null || Missing+=("$Package")
    elif ! dpkg-query -W -f='${db:Status-Status}\n' "$Package" 2>/dev/null |
      grep -qx installed; then
      Missing+=("$Package")
    fi
  done
  ((${#Missing[@]})) || return 0

  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. The build needs its equivalents of: ${Missing[*]}" >&2
    return 0
  fi
  echo "Installing missing packages: ${Missing[*]}"
  local Apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  ((EUID == 0)) || Apt=(sudo "${Apt[@]}")
  # One unreachable repository need not be the one that has these packages.
  "${Apt[@]}" update || true
  if ! "${Apt[@]}" install -y --no-install-recommends "${Missing[@]}"; then
    echo "As root, run: apt-get install ${Missing[*]}" >&2
    return 1
  fi
}

# What the OpenCL backend, the examples and the tests need.
require_build_packages() {
  require_packages g++=g++ cmake=cmake ninja-build=ninja opencl-c-headers \
    ocl-icd-libopencl1 pocl-opencl-icd libgtest-dev libgmock-dev \
    nlohmann-json3-dev
}

# Configures $BuildDir, given CMake options.
configure() {
  # As a variable, the generator yields to that of an existing directory.
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S "$Root" -B "$BuildDir" "$@"
}

# Builds $BuildDir, given options of `cmake --build`.
build() {
  cmake --build "$BuildDir" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$@"
}
