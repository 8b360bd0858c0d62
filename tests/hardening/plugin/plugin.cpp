// A plugin that uses the library, and leaves work in flight.

#include <acxxel.h>

/// Sends \p Value through a device of the named platform; -1 on an error.
extern "C" [[gnu::visibility("default")]] int roundTrip(const char *Name,
                                                        int Value) {
  acxxel::Expected<acxxel::Platform *> Found = acxxel::getPlatform(Name);
  if (Found.isError())
    return -1;
  static acxxel::Stream Kept = Found.getValue()->createStream().takeValue();
  auto Cell = Kept.mallocD<int>(1).takeValue();
  const auto Got = Kept.asyncFillD(Cell, Value).read(Cell);
  Kept.addCallback([Late = std::move(Cell)](auto &, auto &) {});
  return Got.isError() ? -1 : Got.getValue();
}
