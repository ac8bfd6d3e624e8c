// Training rows on their way down a C4.5 tree, where a row with a missing value is shared between
// the branches. Ranges are divided in place, and copied to the top only when rows are shared.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "weald/table.h"
#include "weald/tree.h"

namespace weald {

/// As much of a row as has come this way.
struct Portion {
  std::uint32_t row;
  std::uint32_t first_class;  ///< Of the first output, which saves looking it up.
  double weight;
};

struct RowRange {
  std::size_t begin = 0, end = 0;

  std::size_t size() const { return end - begin; }
};

/// A range that has been put in order of branch, with the shared rows last.
struct Fork {
  struct Branch {
    RowRange known;
    double weight = 0;  ///< Of the rows whose value is known.
  };
  std::vector<Branch> branches;
  RowRange shared;
  double known_weight = 0;

  double share(std::size_t branch) const { return branches[branch].weight / known_weight; }
};

class RowStack {
 public:
  explicit RowStack(const Table& features) : features_(features) {}

  std::span<const Portion> operator[](RowRange range) const {
    return std::span(portions_).subspan(range.begin, range.size());
  }
  std::size_t height() const { return portions_.size(); }
  void drop_to(std::size_t height) { portions_.resize(height); }
  RowRange push(std::span<const Portion> portions);
  /// Copies a range to the top, with its weights scaled.
  void push_copy(RowRange range, double scale = 1);

  void divide(RowRange range, const Split& split, Fork& fork);
  /// A branch's known rows and its share of the others, which may be a new range on top.
  RowRange rows_of(const Fork& fork, std::size_t branch);

 private:
  const Table& features_;
  std::vector<Portion> portions_, spare_;
  std::vector<double> cells_;
  std::vector<std::uint32_t> routes_;
};

}  // namespace weald
