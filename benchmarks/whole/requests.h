/// \file
/// Threads that serve small requests: allocate, upload, launch, read back.

#ifndef ACXXEL_BENCHMARKS_WHOLE_REQUESTS_H
#define ACXXEL_BENCHMARKS_WHOLE_REQUESTS_H

#include "form.h"

#include <vector>

namespace bench {

struct Request {
  int Size;
  std::size_t Bytes;
  unsigned Blocks; ///< Of 256 threads.
  std::vector<int> In, Out;
};

struct Requests {
  static constexpr std::size_t Threads = 8;
  static constexpr std::size_t MostBytes = 256 * 1024;

  explicit Requests(std::size_t Count);
  void clear();
  void verify() const;

  /// Shares the requests among the threads.
  void serve(const std::function<void(std::size_t Thread, Request &)> &Answer);

  std::vector<Request> All;
  bool Served = false;
};

Form<Requests> requestsAcxxel, requestsPlain, requestsTuned, requestsOpenCL;

} // namespace bench

#endif
