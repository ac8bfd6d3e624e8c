// Nodes as scikit-learn shows them: numbered in preorder, in parallel arrays.
#include <nanobind/stl/tuple.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <tuple>

#include "bindings.h"
#include "weald/pruning.h"

namespace weald::python {
namespace {

using Indices = std::vector<std::int64_t>;

constexpr std::int64_t no_child = -1;
constexpr std::int64_t undefined = -2;

/// Each node's place in preorder.
Indices preorder_numbers(const Tree& tree) {
  Indices numbers(tree.size());
  std::int64_t next = 0;
  for (const NodeId id : preorder(tree)) numbers[id] = next++;
  return numbers;
}

/// Rows by trees.
Indices numbered_leaves(const HeldModel& held, const Table& table, const Control& control) {
  const std::vector<Tree>& trees = held.model().trees;
  const std::vector<NodeId> leaves = held.predictor().leaves(table, control);
  Indices numbered(leaves.size());
  for (std::size_t tree = 0; tree < trees.size(); ++tree) {
    const Indices numbers = preorder_numbers(trees[tree]);
    for (std::size_t i = tree; i < leaves.size(); i += trees.size())
      numbered[i] = numbers[leaves[i]];
  }
  return numbered;
}

/// A matrix of rows by the nodes of all the trees, compressed by row.
struct DecisionPaths {
  Indices nodes;
  Indices row_starts{0};
  Indices tree_starts{0};
};

DecisionPaths decision_paths(const HeldModel& held, const Table& table, const Control& control) {
  DecisionPaths paths;
  Indices parents;
  for (const Tree& tree : held.model().trees) {
    const std::int64_t start = paths.tree_starts.back();
    const Indices numbers = preorder_numbers(tree);
    parents.resize(parents.size() + tree.size(), no_child);
    for (NodeId id = 0; id < tree.size(); ++id) {
      for (NodeId child = 0; child < tree.child_count(id); ++child) {
        parents[start + numbers[tree.first_child(id) + child]] = start + numbers[id];
      }
    }
    paths.tree_starts.push_back(std::ssize(parents));
  }
  const Indices leaves = numbered_leaves(held, table, control);
  const std::size_t trees = held.model().trees.size();
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    const auto first = std::ssize(paths.nodes);
    const std::size_t tree = i % trees;
    for (auto node = paths.tree_starts[tree] + leaves[i]; node != no_child; node = parents[node]) {
      paths.nodes.push_back(node);
    }
    std::reverse(paths.nodes.begin() + first, paths.nodes.end());
    if (tree + 1 == trees) paths.row_starts.push_back(std::ssize(paths.nodes));
  }
  return paths;
}

/// A binary test, in the form `cell <= threshold` if it has one.
struct BinaryTest {
  std::uint32_t left_branch = 0;
  double threshold = std::numeric_limits<double>::quiet_NaN();
  nb::object left_categories = nb::none();
};

BinaryTest binary_test(const Split& split, const Field& field) {
  BinaryTest test;
  if (split.kind == SplitKind::threshold) {
    test.threshold = split.threshold;
  } else if (split.kind == SplitKind::value) {
    if (split.values.size() == 2) test.threshold = std::midpoint(split.values[0], split.values[1]);
  } else if (field.labels == LabelKind::boolean && field.categories.size() == 2 &&
             split.route(0) != split.route(1)) {
    // To scikit-learn, booleans are the numbers 0 and 1.
    test.left_branch = split.route(0);
    test.threshold = 0.5;
  } else {
    nb::list names;
    for (std::size_t code = 0; code < field.categories.size(); ++code) {
      const std::string& name = field.categories[code];
      if (split.route(static_cast<double>(code)) == 0)
        names.append(nb::str(name.data(), name.size()));
    }
    test.left_categories = nb::tuple(names);
  }
  return test;
}

/// None if the first tree has a test with other than two branches.
nb::object node_arrays(const HeldModel& held) {
  const Model& model = held.model();
  const Tree& tree = model.trees.front();
  const NodeTable summaries(model, 0);
  const Indices numbers = preorder_numbers(tree);
  const std::size_t size = tree.size();
  Indices left(size, no_child), right(size, no_child), features(size, undefined), rows;
  std::vector<double> thresholds(size, undefined), impurities, weights, values;
  std::vector<std::uint8_t> missing_left(size);
  nb::dict left_categories;

  for (const NodeId id : preorder(tree)) {
    rows.push_back(std::llround(summaries.rows(id)));
    weights.push_back(summaries.weight(id));
    impurities.push_back(summaries.impurity(id));
    values.insert(values.end(), summaries.values(id).begin(), summaries.values(id).end());
    if (tree.is_leaf(id)) continue;
    if (tree.child_count(id) != 2) return nb::none();
    const Split split = tree.split(id);
    const BinaryTest test = binary_test(split, model.schema.features[split.feature]);
    const std::int64_t number = numbers[id];
    left[number] = numbers[tree.first_child(id) + test.left_branch];
    right[number] = numbers[tree.first_child(id) + 1 - test.left_branch];
    features[number] = split.feature;
    thresholds[number] = test.threshold;
    missing_left[number] =
        split.route(std::numeric_limits<double>::quiet_NaN()) == test.left_branch;
    if (!test.left_categories.is_none()) left_categories[nb::int_(number)] = test.left_categories;
  }

  nb::dict arrays;
  arrays["children_left"] = to_numpy(std::move(left));
  arrays["children_right"] = to_numpy(std::move(right));
  arrays["feature"] = to_numpy(std::move(features));
  arrays["threshold"] = to_numpy(std::move(thresholds));
  arrays["missing_go_to_left"] = to_numpy(std::move(missing_left));
  arrays["impurity"] = to_numpy(std::move(impurities));
  arrays["n_node_samples"] = to_numpy(std::move(rows));
  arrays["weighted_n_node_samples"] = to_numpy(std::move(weights));
  arrays["value"] = to_numpy(std::move(values), {size, model.schema.slots()});
  return nb::make_tuple(arrays, left_categories);
}

}  // namespace

void bind_nodes(nb::module_& module) {
  module.def("leaves", [](const HeldModel& held, const Table& table, const Runner& run) {
    return to_numpy(
        run([&](const Control& control) { return numbered_leaves(held, table, control); }),
        {table.rows(), held.model().trees.size()});
  });
  module.def("decision_paths", [](const HeldModel& held, const Table& table, const Runner& run) {
    DecisionPaths paths =
        run([&](const Control& control) { return decision_paths(held, table, control); });
    return std::tuple(to_numpy(std::move(paths.nodes)), to_numpy(std::move(paths.row_starts)),
                      to_numpy(std::move(paths.tree_starts)));
  });
  module.def("cost_complexity_path", [](const HeldModel& held) {
    std::vector<double> alphas, impurities;
    for (const PruningStep& step : pruning_path(held.model())) {
      alphas.push_back(step.alpha);
      impurities.push_back(step.cost);
    }
    return std::tuple(to_numpy(std::move(alphas)), to_numpy(std::move(impurities)));
  });
  module.def("node_arrays", node_arrays,
             nb::sig("def node_arrays(model: Model, /) -> tuple[dict[str, "
                     "numpy.typing.NDArray[typing.Any]], dict[int, tuple[str, ...]]] | None"));
  module.def(
      "tree_shape",
      [](const HeldModel& held) {
        const TreeShape shape = shape_of(held.model().trees.front());
        return std::tuple(shape.nodes, shape.leaves, shape.depth);
      },
      "The first tree's nodes, leaves and depth.");
}

}  // namespace weald::python
