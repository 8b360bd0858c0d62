// Writes a timeline in the JSON format of Chrome and Perfetto.

#ifndef ACXXEL_CORE_TRACE_FILE_H
#define ACXXEL_CORE_TRACE_FILE_H

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

namespace acxxel::core::trace {

/// Nanoseconds on the timeline.
std::int64_t now() noexcept;

/// Any bytes, as a JSON string.
std::string quoteJSON(std::string_view Text);

/// Streams its events to disk, so that a long run takes no more memory than a
/// short one.
class File {
public:
  /// The file that ACXXEL_TRACE names, or null. It is completed at exit.
  static File *get() noexcept;

  struct Event {
    const char *Category;
    std::string_view Name;
    std::string_view Detail;
    std::size_t Bytes;
    std::uint64_t Track;
    std::int64_t Start;
    std::int64_t Duration;
  };

  void add(const Event &Added);
  void nameTrack(std::uint64_t Track, std::string_view Name);

private:
  explicit File(int Opened) noexcept;
  static File *open();
  void append(const std::string &Entry);
  void flush();
  void close();

  std::mutex Mutex;
  int Descriptor;
  const int Owner; ///< The process: a forked child must not write.
  std::string Buffer;
  const char *Separator = "{\"traceEvents\":[\n";
};

} // namespace acxxel::core::trace

#endif
