// Models with every kind of split and every rule for missing values, and rows to put through them.
#pragma once

#include <string>
#include <vector>

#include "base/numbers.h"
#include "base/random.h"
#include "weald/model.h"

namespace weald::fixtures {

inline constexpr std::uint32_t random_width = 6;
inline constexpr std::uint32_t random_levels = 4;

/// Features 0 to 3 are numbers, and 4 and 5 are categories. No classes means regression.
inline Schema random_schema(std::size_t classes) {
  Schema schema{{}, {{"y", classes > 0 ? ColumnType::categorical : ColumnType::numeric}}};
  for (std::size_t index = 0; index < classes; ++index) {
    schema.targets[0].categories.push_back(std::to_string(index));
  }
  for (std::uint32_t feature = 0; feature < random_width; ++feature) {
    schema.features.push_back({"x" + std::to_string(feature)});
    if (feature < 4) continue;
    schema.features.back().type = ColumnType::categorical;
    schema.features.back().categories = {"a", "b", "c", "d"};
  }
  return schema;
}

inline void set_random_leaf(Tree& tree, NodeId id, std::size_t classes, Random& random) {
  std::vector<Entry> entries{{0, 10 * random.uniform() - 5}};
  if (classes > 0) entries = {{static_cast<std::uint32_t>(random.below(classes)), 1}};
  if (classes > 0 && entries[0].slot > 0 && random.below(2) == 0) {
    const double share = random.uniform();
    entries = {{0, share}, {entries[0].slot, 1 - share}};
  }
  const bool is_empty = id > 1 && random.below(6) == 0;
  tree.set_leaf(id, {is_empty ? 0 : 0.5 + 9 * random.uniform(), 1, 0, entries});
}

/// In a plain tree, no row is shared between branches or stops at a split.
inline Tree random_tree(std::size_t classes, bool is_plain, Random& random) {
  static constexpr std::uint32_t subset[] = {0, 2};
  static constexpr double values[] = {0, 1, 3};
  Tree tree;
  const std::size_t size = 2 + random.below(60);
  for (NodeId id = 0; id < tree.size(); ++id) {
    if (id == 1 || tree.size() >= size || (id > 0 && random.below(5) == 0)) {
      set_random_leaf(tree, id, classes, random);
      continue;
    }
    Split split{.feature = static_cast<std::uint32_t>(random.below(random_width)),
                .threshold = static_cast<double>(random.below(random_levels)),
                .missing = static_cast<Missing>(random.below(3))};
    if (!is_plain && random.below(3) == 0) split.missing = Missing::stop;
    if (!is_plain && (split.feature == 0 || split.feature == 5)) split.missing = Missing::shared;
    if (split.feature == 3) {
      split.kind = SplitKind::value;
      split.values = values;
      split.branches = 3;
    } else if (split.feature == 4) {
      split.kind = SplitKind::subset;
      split.categories = subset;
      split.missing = static_cast<Missing>(random.below(2));
    } else if (split.feature == 5) {
      split.kind = SplitKind::category;
      split.branches = random_levels;
    }
    tree.set_split(id, split);
  }
  return tree;
}

inline Model random_model(std::size_t classes, std::size_t trees, Random& random) {
  Model model{random_schema(classes), {}};
  if (classes == 0) model.criterion = Criterion::squared_error;
  while (model.trees.size() < trees) {
    model.trees.push_back(random_tree(classes, random.below(2) == 0, random));
  }
  return model;
}

inline Column random_column(const Field& field, std::size_t rows, bool has_missing,
                            Random& random) {
  const std::size_t levels = field.is_categorical() ? field.categories.size() : random_levels;
  std::vector<std::int32_t> codes;
  std::vector<double> cells;
  while (codes.size() < rows) {
    const bool is_missing = has_missing && random.below(6) == 0;
    codes.push_back(is_missing ? -1 : static_cast<std::int32_t>(random.below(levels)));
    cells.push_back(is_missing ? missing_cell : codes.back());
  }
  return field.is_categorical() ? Column::categories(field, codes) : Column::numbers(field, cells);
}

inline Dataset random_rows(const Schema& schema, std::size_t rows, Random& random) {
  std::vector<Column> columns;
  for (const Field& field : schema.features)
    columns.push_back(random_column(field, rows, true, random));
  return {Table(columns), Table({random_column(schema.targets[0], rows, false, random)})};
}

/// The model's answer when only the features in the mask `known` are.
inline std::vector<double> answer_knowing(const Model& model, const std::vector<double>& cells,
                                          std::uint32_t known = ~0U) {
  std::vector<double> answer(model.schema.slots());
  for (std::size_t index = 0; index < model.trees.size(); ++index) {
    const Tree& tree = model.trees[index];
    const NodeTable nodes(model, index);
    std::vector<double> reach(tree.size());
    reach[0] = 1 / static_cast<double>(model.trees.size());
    for (NodeId id = 0; id < tree.size(); ++id) {
      std::uint32_t branch = Split::no_branch;
      if (!tree.is_leaf(id)) {
        const Split split = tree.split(id);
        const bool is_known = (known >> split.feature & 1) != 0;
        branch = is_known ? split.route(cells[split.feature]) : Split::every_branch;
      }
      for (std::size_t slot = 0; branch == Split::no_branch && slot < answer.size(); ++slot) {
        answer[slot] += reach[id] * nodes.values(id)[slot];
      }
      for (NodeId child = 0; child < tree.child_count(id); ++child) {
        const NodeId to = tree.first_child(id) + child;
        const double share =
            nodes.weight(id) > 0 ? nodes.weight(to) / nodes.weight(id) : 1.0 / tree.child_count(id);
        if (branch == child) reach[to] = reach[id];
        if (branch == Split::every_branch) reach[to] = reach[id] * share;
      }
    }
  }
  return answer;
}

inline std::vector<double> cells_of(const Table& table, std::size_t row) {
  std::vector<double> cells;
  for (const Column& column : table.columns()) cells.push_back(column[row]);
  return cells;
}

}  // namespace weald::fixtures
