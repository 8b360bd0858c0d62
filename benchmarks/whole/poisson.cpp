#include "poisson.h"

#include <algorithm>
#include <numeric>

namespace bench {

Poisson::Poisson(int Side, double Reduction)
    : Size(Side * Side),
      Blocks(std::min((static_cast<unsigned>(Size) - 1) / Threads + 1, 512U)),
      Rows{0} {
  std::vector<double> Solution;
  for (int Row = 0; Row < Size; ++Row) {
    const auto Add = [&](bool Inside, int Column, double Value) {
      if (!Inside)
        return;
      Columns.push_back(Column);
      Values.push_back(Value);
    };
    Add(Row >= Side, Row - Side, -1);
    Add(Row % Side > 0, Row - 1, -1);
    Add(true, Row, 4);
    Add(Row % Side < Side - 1, Row + 1, -1);
    Add(Row < Size - Side, Row + Side, -1);
    Rows.push_back(static_cast<int>(Columns.size()));
    Solution.push_back(static_cast<unsigned>(Row) * 2654435761U % 1000);
  }
  B = multiply(Solution);
  Sums = {std::inner_product(B.begin(), B.end(), B.begin(), 0.0), 0, 0};
  Tolerance = Sums[0] * Reduction;
}

std::vector<double> Poisson::multiply(const std::vector<double> &Vector) const {
  std::vector<double> Product(Vector.size());
  std::size_t At = 0;
  for (std::size_t Row = 0; Row < Product.size(); ++Row)
    for (; At < static_cast<std::size_t>(Rows[Row + 1]); ++At)
      Product[Row] +=
          Values[At] * Vector[static_cast<std::size_t>(Columns[At])];
  return Product;
}

void Poisson::clear() { X.assign(B.size(), 0); }

void Poisson::verify() const {
  const std::vector<double> Product = multiply(X);
  double Residual = 0;
  for (std::size_t I = 0; I < B.size(); ++I)
    Residual += (B[I] - Product[I]) * (B[I] - Product[I]);
  require(Residual <= 1.1 * Tolerance, "the solution is wrong");
}

} // namespace bench
