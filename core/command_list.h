// Recorded work, for backends that have no graphs of their own.

#ifndef ACXXEL_CORE_COMMAND_LIST_H
#define ACXXEL_CORE_COMMAND_LIST_H

#include "core/callback.h"
#include "core/kernel.h"

#include <functional>
#include <vector>

namespace acxxel::core {

/// Takes the place of the queues that are being recorded. The order in which
/// the calls were made is one that every fork and join allows, so the list
/// keeps just that.
class CommandList final : public backend::Queue {
public:
  Status write(backend::Location To, const void *From,
               std::size_t Bytes) override;
  Status read(void *To, backend::Location From, std::size_t Bytes) override;
  Status copy(backend::Location To, backend::Location From,
              std::size_t Bytes) override;
  Status fill(backend::Location To, std::size_t Bytes, const void *Pattern,
              std::size_t PatternBytes) override;
  Status copyRegion(const backend::RegionCopy &Copy) override;
  Status record(backend::Marker & /*Point*/) override { return {}; }
  Status wait(backend::Marker & /*Point*/) override { return {}; }
  Status call(backend::HostCall &Call) override;
  Status sync() override;

  Status addLaunch(const BoundFunction &Kernel, const backend::Launch &Shape);
  Status addCallback(RecordedCallback &Call);

  /// During a turn of \p Target.
  Status replayOn(Stream &Target) const;

private:
  using Command = std::function<Status(backend::Queue &, Stream &)>;

  Status add(Command Added) {
    Commands.push_back(std::move(Added));
    return {};
  }

  std::vector<Command> Commands;
};

} // namespace acxxel::core

#endif
