// A grower for each of a team's workers.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "base/team.h"
#include "grow/grower.h"

namespace weald {

class Crew {
 public:
  Crew(const Training& training, Team& team);

  /// Room for row weights that the calling worker keeps from tree to tree.
  std::vector<double>& own_weights() { return weights_[team_.worker()]; }

  /// Grows a tree on the calling worker alone. Each row has a weight; 0 leaves it out.
  Tree grow_alone(std::span<const double> weights, std::uint64_t seed);
  /// Grows a tree on every worker that is free: they share the features of each large node, and
  /// then take a subtree each. The tree does not depend on how many there are.
  Tree grow_together(std::span<const double> weights, std::uint64_t seed);

 private:
  Team& team_;
  std::deque<Grower> growers_;
  std::vector<Searcher*> searchers_;
  std::vector<std::vector<double>> weights_;
};

}  // namespace weald
