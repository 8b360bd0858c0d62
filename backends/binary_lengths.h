// Checks that a binary is as long as its headers say. The CUDA driver takes no
// size and reads past the end of a short one; PoCL ends the process.

#ifndef ACXXEL_BACKENDS_BINARY_LENGTHS_H
#define ACXXEL_BACKENDS_BINARY_LENGTHS_H

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <string_view>

namespace acxxel::backends {

inline bool holds(std::string_view Bytes, std::uint64_t Offset,
                  std::uint64_t Size) {
  return Offset <= Bytes.size() && Size <= Bytes.size() - Offset;
}

/// The value at \p Offset, or zeros if that is out of range.
template <typename T> T valueAt(std::string_view Bytes, std::uint64_t Offset) {
  T Value{};
  if (holds(Bytes, Offset, sizeof(T)))
    std::memcpy(&Value, Bytes.data() + Offset, sizeof(T));
  return Value;
}

inline bool isELF(std::string_view Bytes) {
  return Bytes.substr(0, SELFMAG) == ELFMAG;
}

inline bool isWholeELF64(std::string_view Bytes) {
  const auto Header = valueAt<Elf64_Ehdr>(Bytes, 0);
  if (Header.e_ident[EI_CLASS] != ELFCLASS64 ||
      Header.e_shentsize != sizeof(Elf64_Shdr) ||
      !holds(Bytes, Header.e_phoff,
             std::uint64_t{Header.e_phnum} * Header.e_phentsize) ||
      !holds(Bytes, Header.e_shoff, Header.e_shnum * sizeof(Elf64_Shdr)))
    return false;
  for (unsigned Index = 0; Index < Header.e_shnum; ++Index) {
    const auto Section =
        valueAt<Elf64_Shdr>(Bytes, Header.e_shoff + Index * sizeof(Elf64_Shdr));
    // Some of a processor's own kinds of section take no room in the file.
    if (Section.sh_type != SHT_NOBITS && Section.sh_type < SHT_LOPROC &&
        !holds(Bytes, Section.sh_offset, Section.sh_size))
      return false;
  }
  return true;
}

inline bool isFatbin(std::string_view Bytes) {
  return valueAt<std::uint32_t>(Bytes, 0) == 0xBA55ED50;
}

inline bool isWholeFatbin(std::string_view Bytes) {
  const auto HeaderSize = valueAt<std::uint16_t>(Bytes, 6);
  return HeaderSize >= 16 &&
         holds(Bytes, HeaderSize, valueAt<std::uint64_t>(Bytes, 8));
}

inline bool isPoCLBinary(std::string_view Bytes) {
  return Bytes.substr(0, 7) == "poclbin";
}

/// After the header come the program's files, each behind its size, and then
/// the kernels, whose sizes count themselves.
inline bool isWholePoCLBinary(std::string_view Bytes) {
  // PoCL 3 writes version 9; PoCL 5 and 7 write 11, with a longer header.
  const auto Version = valueAt<std::uint32_t>(Bytes, 16);
  std::uint64_t At = Version == 11 ? 85 : 77;
  if (!holds(Bytes, 0, At))
    return false;
  if (Version != 9 && Version != 11)
    return true;
  const std::uint64_t Kernels = valueAt<std::uint32_t>(Bytes, 20);
  const std::uint64_t Files = valueAt<std::uint32_t>(Bytes, 32);
  for (std::uint64_t Part = 0; Part < Files + Kernels; ++Part) {
    const auto Size = valueAt<std::uint64_t>(Bytes, At);
    At += Part < Files ? sizeof(Size) : 0;
    if (!holds(Bytes, At, Size) || (Size == 0 && Part >= Files))
      return false;
    At += Size;
  }
  return true;
}

} // namespace acxxel::backends

#endif
