#include "core/trace_file.h"

#include "core/entry.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <locale>
#include <system_error>

namespace acxxel::core::trace {

namespace {

constexpr std::size_t BufferBytes = std::size_t{64} << 10;

/// Not through the C library, which would use the locale's decimal mark.
std::string thousandths(std::int64_t Value) {
  return concat(Value / 1000, ".", concat(1000 + Value % 1000).substr(1));
}

constexpr char32_t Replacement = 0xFFFD;

void appendUnit(std::string &Text, char32_t Unit) {
  if (Unit >= ' ' && Unit < 0x7F && Unit != '"' && Unit != '\\') {
    Text += static_cast<char>(Unit);
    return;
  }
  Text += "\\u";
  for (int Shift = 12; Shift >= 0; Shift -= 4)
    Text += "0123456789abcdef"[Unit >> Shift & 15];
}

void appendEscaped(std::string &Text, char32_t Point) {
  if (Point > 0xFFFF) {
    appendUnit(Text, 0xD7C0 + (Point >> 10));
    appendUnit(Text, 0xDC00 + (Point & 0x3FF));
  } else {
    appendUnit(Text, Point >> 11 == 0xD800 >> 11 ? Replacement : Point);
  }
}

void warnOfFile(const std::string &What) {
  logWarning(concat("ACXXEL_TRACE: cannot ", What, ": ",
                    std::generic_category().message(errno)));
}

} // namespace

std::int64_t now() noexcept {
  using namespace std::chrono;
  return duration_cast<nanoseconds>(steady_clock::now().time_since_epoch())
      .count();
}

std::string quoteJSON(std::string_view Text) {
  const auto &UTF8 =
      std::use_facet<std::codecvt<char32_t, char, std::mbstate_t>>(
          std::locale::classic());
  std::string Quoted = "\"";
  std::u32string Units(Text.size(), 0);
  const char *const End = Text.data() + Text.size();
  for (const char *Next = Text.data(); Next != End;) {
    std::mbstate_t State = {};
    char32_t *Last = nullptr;
    UTF8.in(State, Next, End, Next, Units.data(), Units.data() + Units.size(),
            Last);
    for (const char32_t *Unit = Units.data(); Unit != Last; ++Unit)
      appendEscaped(Quoted, *Unit);
    if (Next != End) {
      appendEscaped(Quoted, Replacement);
      ++Next;
    }
  }
  return Quoted + '"';
}

File::File(int Opened) noexcept : Descriptor(Opened), Owner(getpid()) {}

File *File::open() {
  std::string Path = environment("ACXXEL_TRACE");
  if (Path.empty())
    return nullptr;
  if (const std::size_t Mark = Path.find("%p"); Mark != std::string::npos)
    Path.replace(Mark, 2, concat(getpid()));
  const int Opened =
      ::open(Path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (Opened < 0) {
    warnOfFile("open " + Path);
    return nullptr;
  }
  auto *Made = new File(Opened);
  Made->nameTrack(static_cast<std::uint64_t>(getpid()), "main thread");
  static_cast<void>(std::atexit([] { bestEffort([] { get()->close(); }); }));
  return Made;
}

File *File::get() noexcept {
  static File *const Only = [] {
    File *Opened = nullptr;
    bestEffort([&] { Opened = open(); });
    return Opened;
  }();
  return Only;
}

void File::add(const Event &Added) {
  std::string Arguments;
  const auto Add = [&](const char *Key, const std::string &Value) {
    Arguments += concat(Arguments.empty() ? "\"" : ",\"", Key, "\":", Value);
  };
  if (!Added.Detail.empty())
    Add("detail", quoteJSON(Added.Detail));
  if (Added.Bytes > 0)
    Add("bytes", concat(Added.Bytes));
  if (Added.Bytes > 0 && Added.Duration > 0 &&
      std::string_view(Added.Category) == "device")
    Add("GB/s", thousandths(1000 * static_cast<std::int64_t>(Added.Bytes) /
                            Added.Duration));
  append(concat(R"({"ph":"X","cat":")", Added.Category, R"(","name":)",
                quoteJSON(Added.Name), R"(,"pid":)", Owner, R"(,"tid":)",
                Added.Track, R"(,"ts":)", thousandths(Added.Start),
                R"(,"dur":)", thousandths(Added.Duration), R"(,"args":{)",
                Arguments, "}}"));
}

void File::nameTrack(std::uint64_t Track, std::string_view Name) {
  append(concat(R"({"ph":"M","name":"thread_name","pid":)", Owner, R"(,"tid":)",
                Track, R"(,"args":{"name":)", quoteJSON(Name), "}}"));
}

void File::append(const std::string &Entry) {
  if (getpid() != Owner)
    return;
  const std::lock_guard Lock(Mutex);
  Buffer += Separator + Entry;
  Separator = ",\n";
  if (Buffer.size() > BufferBytes)
    flush();
}

void File::flush() {
  for (std::string_view Rest = Buffer; !Rest.empty() && Descriptor >= 0;) {
    const ssize_t Written = write(Descriptor, Rest.data(), Rest.size());
    if (Written >= 0) {
      Rest.remove_prefix(static_cast<std::size_t>(Written));
    } else if (errno != EINTR) {
      warnOfFile("write");
      ::close(std::exchange(Descriptor, -1));
    }
  }
  Buffer.clear();
}

void File::close() {
  if (getpid() != Owner)
    return;
  const std::lock_guard Lock(Mutex);
  Buffer += "\n]}\n";
  flush();
  if (Descriptor >= 0)
    ::close(std::exchange(Descriptor, -1));
}

} // namespace acxxel::core::trace
