// The cuts of extra trees: a threshold drawn evenly over a node's range of values.
//
// Finding the code that a drawn value falls at would search the column's values, and miss the cache
// at every step. So the draw is made along the column's ruler (see Levels), which is the same thing
// for a column of up to 512 values, and true to within 1/256 of its ranks for any other.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "base/random.h"
#include "table/ranking.h"

namespace weald {

class RandomCut {
 public:
  /// `range` holds at least two codes, and not the missing one.
  RandomCut(const Levels& levels, kernels::CodeRange range, Random& random)
      : notches_(levels.ruler().data()), shift_(levels.ruler_shift()), range_(range) {
    const double low = position_of(range.low);
    const double width = position_of(range.high) - low;
    if (!(std::isfinite(width) && width > 0)) {
      range_.low = static_cast<Code>(range.low + random.below(range.high - range.low));
      range_.high = range_.low + 1;
    }
    position_ = low + width * random.uniform();
    notch_ = range_.low >> shift_;
    options_ = ((range_.high - 1U) >> shift_) - notch_ + 1;
  }

  /// Writes the last code on the left of each cut. The searches run in step, so their loads
  /// overlap.
  static void locate(std::span<RandomCut> cuts, Code* codes) {
    std::uint32_t most = 0;
    for (const RandomCut& cut : cuts) most = std::max(most, cut.options_);
    for (; most > 1; most -= most / 2) {
      for (RandomCut& cut : cuts) {
        const std::uint32_t half = cut.options_ / 2;
        cut.notch_ += half & (0U - (cut.notches_[cut.notch_ + half] <= cut.position_ ? 1 : 0));
        cut.options_ -= half;
      }
    }
    for (const RandomCut& cut : cuts) *codes++ = cut.code();
  }

 private:
  double position_of(std::uint32_t code) const {
    const double* notch = notches_ + (code >> shift_);
    if (shift_ == 0) return *notch;
    const std::uint32_t step = 1U << shift_;
    return *notch + (notch[1] - *notch) * (code & (step - 1)) / step;
  }

  Code code() const {
    if (shift_ == 0) return static_cast<Code>(notch_);
    const double* notch = notches_ + notch_;
    const double code = (notch_ + (position_ - *notch) / (notch[1] - *notch)) * (1U << shift_);
    return code > range_.low ? static_cast<Code>(std::min(code, range_.high - 1.0)) : range_.low;
  }

  const double* notches_;
  int shift_;
  kernels::CodeRange range_;
  double position_ = 0;
  std::uint32_t notch_ = 0, options_ = 0;  ///< It is past this notch, or one of the next few.
};

/// A threshold anywhere in the gap between two codes.
inline double random_threshold(const Levels& levels, Code below, Code above, Random& random) {
  const double low = levels.highest(below);
  const double threshold = low + (levels.lowest(above) - low) * random.uniform();
  return threshold < levels.lowest(above) ? threshold : low;
}

}  // namespace weald
