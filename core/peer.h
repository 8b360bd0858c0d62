// Copies between two devices of one platform.

#ifndef ACXXEL_CORE_PEER_H
#define ACXXEL_CORE_PEER_H

#include "core/layout.h"
#include "core/stream.h"

namespace acxxel::core {

/// During a turn of \p Stream, on whose device exactly one of the ranges is.
Status copyBetweenDevices(StreamState &Stream,
                          const detail::MemoryRange &Source,
                          const detail::MemoryRange &Destination,
                          const Layout &Shape);

} // namespace acxxel::core

#endif
