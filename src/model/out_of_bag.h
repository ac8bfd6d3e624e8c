#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "weald/control.h"
#include "weald/model.h"

namespace weald {

/// The training rows that each tree did not draw.
class OutOfBag {
 public:
  OutOfBag(const Model& model, const Dataset& training_data, const Control& control);

  bool has(std::size_t tree, std::size_t row) const {
    return (bits_[tree][row / 64] >> row % 64 & 1) != 0;
  }

 private:
  std::vector<std::vector<std::uint64_t>> bits_;
};

}  // namespace weald
