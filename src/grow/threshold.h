// Midway thresholds.
#pragma once

#include <cstdint>
#include <vector>

#include "table/coded_table.h"
#include "weald/tree.h"

namespace weald {

/// A threshold that `below` passes and `above` does not: their middle, wherever there is one.
/// With `shorten`, it moves by a negligible amount if it then prints shorter: 2.45,
/// not 2.449999988.
double midway(double below, double above, bool shorten);

/// Thresholds between codes, left until a tree is grown. Looking up a code's value often misses the
/// cache, and in one loop those misses overlap.
class OwedThresholds {
 public:
  void add(NodeId id, std::uint32_t feature, Code below, Code above) {
    owed_.push_back({id, feature, below, above});
  }
  void settle(const CodedTable& table, bool shorten, Tree& tree);

 private:
  struct Owed {
    NodeId id;
    std::uint32_t feature;
    Code below, above;
  };
  std::vector<Owed> owed_;
};

}  // namespace weald
