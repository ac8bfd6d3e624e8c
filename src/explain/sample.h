#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/random.h"

namespace weald {

/// At most `count` of the rising `rows`, chosen at random and still rising.
inline std::vector<std::size_t> sample_of(std::vector<std::size_t> rows, std::size_t count,
                                          std::uint64_t seed = 0) {
  if (rows.size() <= count) return rows;
  Random(seed).shuffle(std::span(rows));
  rows.resize(count);
  std::sort(rows.begin(), rows.end());
  return rows;
}

}  // namespace weald
