// The search that works for any criterion and any limit: sort the rows, and try every cut.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "base/buffer.h"
#include "base/numbers.h"
#include "split/node_targets.h"
#include "split/objectives.h"
#include "split/row_sorter.h"

namespace weald {

/// The values that monotonic limits leave to a node.
struct Bounds {
  double low = -infinity;
  double high = infinity;
};

struct SweepLimits {
  std::size_t min_rows = 1;
  double min_weight = 0;
  double tolerance = 0;  ///< A later cut must beat an earlier one by more than this.
  bool bounded = false;
  Bounds bounds{};
  int direction = 0;  ///< 1 if the right side's value may not be below the left's; -1 if not above.
};

struct SweptCut {
  double gain = -infinity;
  std::size_t left_rows = 0;
  double left_weight = 0;
  double left_value = 0, right_value = 0;  ///< If bounded.
  std::size_t allowed_cuts = 0;
};

class Sweep {
 public:
  Sweep(Criterion criterion, std::size_t outputs);

  /// The best cut between different keys of `rows`, which may be only some of the node's.
  SweptCut best_cut(const NodeTargets& node, std::span<const KeyedRow> rows,
                    const SweepLimits& limits);

 private:
  template <Objective... Sides>
  using OneOrEvery = std::variant<Sides..., EveryOutput<Sides>...>;

  OneOrEvery<GiniSide, VarianceSide, EntropySide, PoissonSide, MedianSide> side_;
  Buffer<double> right_scores_, right_values_;
};

}  // namespace weald
