#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "explain/quadrature.h"
#include "weald/model.h"

namespace weald {

/// What a SHAP traversal needs to know of a tree, whatever the rows.
struct ShapPlan {
  ShapPlan(const Model& model, std::size_t index);

  const Tree* tree;
  std::size_t slots;
  std::vector<double> weights;          ///< By node.
  std::vector<std::uint32_t> features;  ///< Those that the tree tests.
  std::vector<std::uint32_t> places;    ///< By feature, its place in `features`.
  std::size_t depth = 0;
  std::vector<QuadraturePoint> rule;  ///< Exact for the path with the most distinct features.
  std::optional<NodeTable> nodes;     ///< Only if a row can stop at a split.
};

}  // namespace weald
