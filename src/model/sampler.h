// Which rows each tree trains on. It follows from the tree's seed, so it is drawn again when
// needed, and never stored.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "weald/options.h"
#include "weald/table.h"

namespace weald {

bool uses_bootstrap(const Options& options);

class Sampler {
 public:
  /// Checks the row weights and the class weights.
  Sampler(const Dataset& data, const Options& options);

  /// Writes each row's weight in the tree with this seed: 0 for a row that is out of bag.
  void draw(std::uint64_t tree_seed, std::vector<double>& weights) const;
};

}  // namespace weald
