// Rows of totals, which would otherwise be learned from as if they were data.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "read/rows.h"
#include "weald/schema.h"

namespace weald {

/// Gathers the rows that start with a word such as `Total`. As that can be a category too, they are
/// judged together, at the end.
class TotalsWatch {
 public:
  void look_at(Cells row, std::size_t line);
  /// `later` has looked at later rows.
  void merge(const TotalsWatch& later);
  void check(std::size_t last_line, const Schema* schema) const;

 private:
  struct Sightings {
    std::size_t first_line = 0;
    std::size_t column = 0;
    std::size_t rows = 0;
    std::size_t rows_with_blanks = 0;
  };
  std::map<std::string, Sightings> by_label_;
};

/// Throws if the last row, though it has no such label, holds the sums of the others.
void check_last_row_is_not_sums(const Table& table, std::size_t last_line);

}  // namespace weald
