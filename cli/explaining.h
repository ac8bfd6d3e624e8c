// What the commands that judge and explain a model share.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "command.h"
#include "json.h"
#include "weald/model.h"

namespace weald::cli {

/// --predicting, which picks one of a model's several targets.
struct OutputChoice {
  std::optional<std::string> name;

  void add_option(Command& command);
  std::size_t index_in(const Schema& schema, const Console& console) const;
};

/// --row, which picks rows of DATA.
struct RowChoice {
  std::vector<int> numbers;

  void add_option(Command& command);
  /// Counted from 0. All the rows, if none were named.
  std::vector<std::size_t> indices_in(const Table& table) const;
};

/// A cell as the user would write it, or `missing`.
std::string cell_text(double cell, const Field& field);
/// A number, a string or null.
Json cell_json(double cell, const Field& field);

/// A bar of block characters, for a length from 0 to 1.
std::string bar_of(double length);

}  // namespace weald::cli
