/// \file
/// Conjugate gradient on a sparse 2D Poisson problem, from upload to solution.

#ifndef ACXXEL_BENCHMARKS_WHOLE_POISSON_H
#define ACXXEL_BENCHMARKS_WHOLE_POISSON_H

#include "form.h"

#include <vector>

namespace bench {

struct Poisson {
  /// Every form reads the residual after this many steps, an even number.
  static constexpr int Steps = 10;
  static constexpr unsigned Threads = 256;

  /// To be solved until the squared residual has shrunk by \p Reduction.
  Poisson(int Side, double Reduction);
  void clear();
  void verify() const;

  /// False for NaN too, so that a broken solver ends and fails verify().
  bool isPending(double Residual) const { return Residual > Tolerance; }

  int Size;
  unsigned Blocks;
  std::vector<int> Rows, Columns; ///< Compressed sparse rows.
  std::vector<double> Values, B, X;
  std::vector<double> Sums; ///< What the kernels' three sums start as.
  double Tolerance = 0;

private:
  std::vector<double> multiply(const std::vector<double> &Vector) const;
};

template <typename T> std::size_t bytesOf(const std::vector<T> &Elements) {
  return Elements.size() * sizeof(T);
}

Form<Poisson> poissonAcxxel, poissonPlain, poissonTuned, poissonOpenCL;

} // namespace bench

#endif
