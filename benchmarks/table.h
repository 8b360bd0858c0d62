/// \file
/// Prints rows, for people and for charts.

#ifndef ACXXEL_BENCHMARKS_TABLE_H
#define ACXXEL_BENCHMARKS_TABLE_H

#include "harness.h"

#include <iosfwd>
#include <vector>

namespace bench {

void printTable(std::ostream &Out, const std::vector<Row> &Rows, bool Heading);
void printCSV(std::ostream &Out, const std::vector<Row> &Rows);

} // namespace bench

#endif
