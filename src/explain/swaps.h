// How a model's answers for a block of rows change when one cell is swapped for another row's.
//
// A *swap* is a row, a feature and a repeat. A tree answers differently only if the row's own path
// tests that feature and the swapped cell takes another branch, so the walk resumes from there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "explain/jury.h"

namespace weald {

class Swaps {
 public:
  /// For each repeat, the row that lends its cells to each row of the table.
  using Lenders = std::vector<std::vector<std::size_t>>;

  Swaps(const Jury& jury, const Table& features, const Lenders& lenders);

  /// The working memory that each row of a block takes.
  static std::size_t bytes_per_row(const Schema& schema, std::size_t repeats);

  void begin_block(std::span<const std::size_t> rows);
  void add_tree(std::size_t tree);

  /// Rows count from the start of the block. These are sums over the trees that speak for the row.
  double trees(std::size_t row) const { return trees_[row]; }
  const double* answer(std::size_t row) const { return &answers_[row * slots_]; }
  /// What a swap adds to `answer`, or null if no tree noticed it.
  const double* change(std::size_t row, std::size_t feature, std::size_t repeat) const {
    const std::size_t swap = (row * width_ + feature) * repeats_ + repeat;
    return states_[swap] == State::unnoticed ? nullptr : &changes_[swap * slots_];
  }

 private:
  /// A bit for "some tree noticed", and one for "the present tree has, so it needs no more checks".
  enum class State : std::uint8_t { unnoticed = 0, noticed = 1, forked = 3 };

  struct Walk {
    NodeId node;
    std::uint32_t row;
    std::uint32_t feature;
    std::uint32_t swap;
  };

  std::size_t follow_own_paths(const Tree& tree);
  void follow_forks(const Tree& tree, std::size_t forks);
  void add_by_walking(const Walker& walker);

  const Jury* jury_;
  const Table* features_;
  const Lenders* lenders_;
  std::size_t width_, repeats_, slots_;

  std::span<const std::size_t> rows_;
  std::vector<double> cells_;  ///< The rows' own cells, then the cell of each swap.
  std::vector<double> trees_, answers_, changes_;
  std::vector<State> states_;

  // Of the present tree.
  std::vector<std::uint32_t> heard_, moving_;
  std::vector<NodeId> own_nodes_;
  std::vector<Walk> walks_, ended_;
};

}  // namespace weald
