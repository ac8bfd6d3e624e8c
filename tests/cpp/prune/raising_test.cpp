#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "prune/error_estimate.h"
#include "prune/tables.h"
#include "weald/train.h"

namespace weald {
namespace {

/// Error-based pruning as the book tells it: recursive, and sending every row down every time.
class PlainPruner {
 public:
  using Rows = std::vector<std::pair<std::size_t, double>>;
  struct Node {
    Split split;
    std::vector<Node> children;
    double weight = 0;
  };

  PlainPruner(const Dataset& data, const Model& model, double confidence)
      : data_(data), tree_(model.trees[0]), estimate_(model.schema, confidence) {}

  Node copy(NodeId id = 0) const {
    Node node;
    if (!tree_.is_leaf(id)) node.split = tree_.split(id);
    for (NodeId child = 0; child < tree_.child_count(id); ++child) {
      node.children.push_back(copy(tree_.first_child(id) + child));
    }
    return node;
  }

  void prune(Node& node, const Rows& rows) {
    node.weight = 0;
    for (const auto& [row, weight] : rows) node.weight += weight;
    if (node.children.empty()) return;
    const std::vector<Rows> parts = divide(node, rows);
    std::size_t heaviest = 0;
    for (std::size_t branch = 0; branch < parts.size(); ++branch) {
      prune(node.children[branch], parts[branch]);
      if (node.children[branch].weight > node.children[heaviest].weight - 1e-6) heaviest = branch;
    }
    const double leaf = errors({}, rows);
    const double subtree = errors(node, rows);
    const double branch = errors(node.children[heaviest], rows);
    if (leaf <= std::min(subtree, branch) + simplicity_allowance) {
      node.children.clear();
    } else if (branch <= subtree + simplicity_allowance) {
      ++raised;
      node = Node(node.children[heaviest]);
      prune(node, rows);
    }
  }

  int raised = 0;

 private:
  std::vector<Rows> divide(const Node& node, const Rows& rows) const {
    std::vector<Rows> parts(node.children.size());
    std::vector<double> known(parts.size());
    Rows shared;
    for (const auto& [row, weight] : rows) {
      const std::uint32_t branch = node.split.route(data_.features[node.split.feature][row]);
      (branch == Split::every_branch ? shared : parts[branch]).emplace_back(row, weight);
      if (branch != Split::every_branch) known[branch] += weight;
    }
    const double total = std::accumulate(known.begin(), known.end(), 0.0);
    for (std::size_t branch = 0; branch < parts.size(); ++branch) {
      if (known[branch] == 0) continue;
      for (const auto& [row, weight] : shared) {
        parts[branch].emplace_back(row, weight * known[branch] / total);
      }
    }
    return parts;
  }

  double errors(const Node& node, const Rows& rows) const {
    double sum = 0;
    if (!node.children.empty()) {
      const std::vector<Rows> parts = divide(node, rows);
      for (std::size_t branch = 0; branch < parts.size(); ++branch) {
        sum += errors(node.children[branch], parts[branch]);
      }
      return sum;
    }
    std::vector<double> classes(3);
    for (const auto& [row, weight] : rows) {
      classes[static_cast<std::size_t>(data_.targets[0][row])] += weight;
      sum += weight;
    }
    return estimate_(sum, classes);
  }

  const Dataset& data_;
  const Tree& tree_;
  ErrorEstimate estimate_;
};

void expect_same(const PlainPruner::Node& node, const Tree& tree, const NodeTable& nodes,
                 NodeId id) {
  ASSERT_NEAR(nodes.weight(id), node.weight, 1e-9);
  ASSERT_EQ(tree.child_count(id), node.children.size());
  if (tree.is_leaf(id)) return;
  ASSERT_EQ(tree.split(id).feature, node.split.feature);
  ASSERT_EQ(tree.split(id).threshold, node.split.threshold);
  for (NodeId child = 0; child < node.children.size(); ++child) {
    expect_same(node.children[child], tree, nodes, tree.first_child(id) + child);
  }
}

TEST(Raising, AgreesWithThePlainMethod) {
  int raised = 0;
  for (std::uint64_t seed = 0; seed < 48; ++seed) {
    SCOPED_TRACE(seed);
    const Dataset data = noisy_table(seed, {.rows = seed < 3 ? 6000U : 400U,
                                            .missing = std::array{0.0, 0.01, 0.25}[seed % 3],
                                            .weighted = seed % 2 == 1});
    const double confidence = seed % 5 == 0 ? 0.05 : 0.25;
    const Model whole = train(data, {.algorithm = Algorithm::c45, .prune = Pruning::none});
    PlainPruner plain(data, whole, confidence);
    PlainPruner::Node expected = plain.copy();
    PlainPruner::Rows rows;
    for (std::size_t row = 0; row < data.rows(); ++row) rows.emplace_back(row, data.weights[row]);
    plain.prune(expected, rows);
    raised += plain.raised;

    const Model pruned = train(data, {.algorithm = Algorithm::c45, .confidence = confidence});
    expect_same(expected, pruned.trees[0], NodeTable(pruned, 0), 0);
  }
  EXPECT_GT(raised, 50);
}

TEST(ErrorEstimate, GivesTheFiguresOfQuinlansBook) {
  const Schema schema;
  const ErrorEstimate estimate(schema, 0.25);
  EXPECT_NEAR(estimate.upper_limit(6, 0) / 6, 0.206, 5e-4);
  EXPECT_NEAR(estimate.upper_limit(9, 0) / 9, 0.143, 5e-4);
  EXPECT_NEAR(estimate.upper_limit(1, 0), 0.75, 1e-12);
  EXPECT_NEAR(estimate.upper_limit(16, 1) / 16, 0.157, 3e-3);  // Its z is from a coarse table.
}

// A trial of raising stops early on the strength of this.
TEST(ErrorEstimate, NeverFallsWhenWeightIsAdded) {
  const Schema schema;
  for (const double confidence : {1e-6, 0.25, 0.5}) {
    const ErrorEstimate estimate(schema, confidence);
    for (int twentieths = 1; twentieths < 100; ++twentieths) {
      for (int wrong = 0; wrong < twentieths; ++wrong) {
        const auto limit = [&](int more, int more_wrong) {
          return estimate.upper_limit((twentieths + more) / 20.0, (wrong + more_wrong) / 20.0);
        };
        ASSERT_GE(std::min(limit(1, 0), limit(1, 1)), limit(0, 0) - 1e-12);
      }
    }
  }
}

}  // namespace
}  // namespace weald
