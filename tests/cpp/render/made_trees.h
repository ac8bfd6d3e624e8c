// Models made by hand or at random, with every kind of split and every rule for missing values.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "base/numbers.h"
#include "weald/model.h"

namespace weald {

inline Field categorical(std::string name, std::vector<std::string> categories) {
  return {std::move(name), ColumnType::categorical, std::move(categories)};
}

/// Two numbers, a date and two categorical features, with names that are hard to print.
inline Schema awkward_schema() {
  return {{{"age"},
           {"a <= \"b\"\n"},
           {"age is", ColumnType::date},
           categorical("色泽", {"青绿", "乌黑", "浅白"}),
           categorical("</script> & co", {"", " x", "0<=X<200", "a, b", "a}", "is missing", "=1+1",
                                          "x or missing", "\"q\\\"", "line\nbreak", "line\\nbreak",
                                          "a very long category with many words that must wrap"})},
          {categorical("class", {"no", "yes", "<b>"})}};
}

/// The cells that random splits of a feature turn on.
inline std::vector<double> landmarks(const Field& field) {
  if (field.type == ColumnType::date) return {-86'400, 1.7e9, 1.7e9 + 0.5, 1'700'006'400, 1e18};
  if (field.type == ColumnType::numeric) {
    return {-infinity, -1e-9, 0.1, 1, std::nextafter(1.0, 2.0), 0x1p53 - 1, 1.7e308, infinity};
  }
  std::vector<double> cells;
  while (cells.size() < field.categories.size()) cells.push_back(static_cast<double>(cells.size()));
  return cells;
}

/// The landmarks, a double either side of each number, and a missing cell.
inline std::vector<double> probes(const Field& field) {
  std::vector<double> cells{missing_cell};
  for (const double cell : landmarks(field)) {
    cells.push_back(cell);
    if (field.is_categorical()) continue;
    cells.push_back(std::nextafter(cell, infinity));
    cells.push_back(std::nextafter(cell, -infinity));
  }
  return cells;
}

inline void set_class_leaf(Tree& tree, NodeId id, std::uint32_t label, double rows) {
  const Entry entry{label, 1};
  tree.set_leaf(id, {rows, rows, 0, {&entry, 1}});
}

inline void set_random_split(Tree& tree, NodeId id, const Schema& schema, std::mt19937& random) {
  const auto below = [&](std::size_t count) {
    return static_cast<std::uint32_t>(random() % count);
  };
  Split split{.feature = below(schema.features.size()), .missing = static_cast<Missing>(below(5))};
  const Field& field = schema.features[split.feature];
  const std::vector<double> cells = landmarks(field);
  std::vector<double> some;
  std::sample(cells.begin(), cells.end(), std::back_inserter(some), 2 + below(cells.size() - 2),
              random);
  const std::vector<std::uint32_t> subset(some.begin(),
                                          field.is_categorical() ? some.end() : some.begin());
  const bool is_multiway = below(4) == 0;
  if (is_multiway && field.is_categorical()) {
    split.kind = SplitKind::category;
    split.branches = static_cast<std::uint32_t>(cells.size());
  } else if (is_multiway) {
    split.kind = SplitKind::value;
    split.values = some;
    split.branches = static_cast<std::uint32_t>(some.size());
  } else if (field.is_categorical()) {
    split.kind = SplitKind::subset;
    split.categories = subset;
    split.missing = static_cast<Missing>(below(2));
  } else {
    split.threshold = cells[below(cells.size())];
  }
  split.saw_missing = below(2) == 0;
  tree.set_split(id, split);
}

inline Model random_model(unsigned seed, int splits) {
  std::mt19937 random(seed);
  Model model{.schema = awkward_schema(), .options = {}, .trees = {Tree()}};
  Tree& tree = model.trees.front();
  while (splits > 0) {
    const auto id = static_cast<NodeId>(random() % tree.size());
    if (!tree.is_leaf(id)) continue;
    set_random_split(tree, id, model.schema, random);
    --splits;
  }
  for (NodeId id = 0; id < tree.size(); ++id) {
    const auto label = static_cast<std::uint32_t>(random() % 3);
    if (tree.is_leaf(id)) set_class_leaf(tree, id, label, static_cast<double>(1 + random() % 900));
  }
  return model;
}

/// Each split peels one row off the low end of `x`.
inline Model chain_model(int depth) {
  Model model{.schema = {{{"x"}}, {categorical("y", {"even", "odd"})}}, .options = {}};
  Tree& tree = model.trees.emplace_back();
  NodeId id = 0;
  for (int level = 0; level < depth; ++level) {
    id = tree.set_split(id, {.threshold = level + 0.5, .missing = Missing::second}) + 1;
    set_class_leaf(tree, id - 1, static_cast<std::uint32_t>(level % 2), 1);
  }
  set_class_leaf(tree, id, static_cast<std::uint32_t>(depth % 2), 1);
  return model;
}

}  // namespace weald
