// What a model expects of a table, and the one place where a table is fitted to that.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "weald/table.h"

namespace weald {

struct Schema {
  std::vector<Field> features;
  std::vector<Field> targets;
  bool named = true;  ///< False if the features had no names of their own.

  Task task() const {
    return targets.front().is_categorical() ? Task::classification : Task::regression;
  }
  /// The numbers in one prediction: a slot for each class of each output, or for each output.
  std::size_t slots() const;
  bool operator==(const Schema&) const = default;
};

Schema schema_of(const Dataset& data);

/// Cells of one column whose category was not in training. They are treated as missing.
struct UnseenCategories {
  std::string column;
  std::size_t cells = 0;
  std::string example;
  std::string nearest;  ///< The known spelling that is closest to `example`.

  std::string message() const;
};

/// The schema's features, in its order and with its category indices. Columns are found by name,
/// or by position if either side has no names; extra named columns are ignored. Names and text are
/// taken literally.
Table match_features(const Schema& schema, const Table& table,
                     std::vector<UnseenCategories>* unseen = nullptr);

/// `given` with the class indices of `target`. Classes that were not in training follow the others.
Column match_target(const Field& target, const Column& given);

}  // namespace weald
