// How finely C4.5 tells a column's numbers apart.
#pragma once

#include <cstdint>
#include <span>

#include "split/row_sorter.h"
#include "table/ranking.h"

namespace weald {

class Grain {
 public:
  /// `levels` keeps all its values.
  explicit Grain(const Levels& levels);

  /// Gives sorted neighbours that are too close one key, so that no cut comes between them.
  void join_close_values(std::span<KeyedRow> rows) const;
  /// The whole table's largest value that is not above the middle of two ranks.
  double observed_threshold(std::uint32_t below, std::uint32_t above) const;

 private:
  bool are_apart(std::uint32_t lower, std::uint32_t higher) const {
    return levels_.value(lower) + gap_ < levels_.value(higher);
  }

  const Levels& levels_;
  double gap_;
  std::uint32_t reach_ = 0;  ///< Ranks that differ by more than this are always apart.
};

}  // namespace weald
