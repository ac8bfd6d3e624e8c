// The cuts of extra trees: a threshold drawn evenly over a node's range of values.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "base/numbers.h"
#include "base/random.h"
#include "table/ranking.h"

namespace weald {

struct RandomCut {
  const Levels* levels;
  double threshold;  ///< NaN for midway between the node's values.
  Code code;         ///< The last one on the left, once located.
  Code options;      ///< How many codes from `code` on it may yet be.
};

/// `range` holds at least two codes, and not the missing one.
inline RandomCut draw_cut(const Levels& levels, kernels::CodeRange range, Random& random) {
  const double low = levels.lowest(range.low);
  const double width = levels.highest(range.high) - low;
  const auto options = static_cast<Code>(range.high - range.low);
  if (std::isfinite(width)) return {&levels, low + width * random.uniform(), range.low, options};
  return {&levels, missing_cell, static_cast<Code>(range.low + random.below(options)), 1};
}

/// Finds each threshold's code. The binary searches run in step, so their loads overlap.
inline void locate_cuts(std::span<RandomCut> cuts) {
  for (Code most = 2; most > 1;) {
    most = 0;
    for (RandomCut& cut : cuts) {
      const Code half = cut.options / 2;
      cut.code += half * (cut.levels->lowest(cut.code + half) <= cut.threshold ? 1 : 0);
      cut.options -= half;
      most = std::max(most, cut.options);
    }
  }
}

/// The threshold, moved if it fell among the values of one code.
inline double settled_threshold(const RandomCut& cut) {
  const double below = cut.levels->highest(cut.code);
  const bool inside = cut.threshold < below || cut.threshold >= cut.levels->lowest(cut.code + 1U);
  return inside ? below : cut.threshold;
}

}  // namespace weald
