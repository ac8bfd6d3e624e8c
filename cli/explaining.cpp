#include "explaining.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "base/text.h"

namespace weald::cli {

void OutputChoice::add_option(Command& command) {
  command.option("--predicting", "TARGET", name,
                 "Of a model with several targets, which [the first]");
}

std::size_t OutputChoice::index_in(const Schema& schema, const Console& console) const {
  std::vector<std::string> names;
  names.reserve(schema.targets.size());
  for (const Field& target : schema.targets) names.push_back(target.name);
  if (!name) {
    if (names.size() > 1) {
      console.note(
          fmt::format("The model predicts {}. This is about {}; --predicting picks another.",
                      quoted_list(names), in_quotes(names.front())));
    }
    return 0;
  }
  const auto found = std::find(names.begin(), names.end(), *name);
  if (found != names.end()) return found - names.begin();
  throw UsageError(fmt::format("--predicting names {}, but the model predicts {}", in_quotes(*name),
                               quoted_list(names)));
}

void RowChoice::add_option(Command& command) {
  command.option("--row", "N,..", numbers, "Only these rows; the first below the header is 1");
}

std::vector<std::size_t> RowChoice::indices_in(const Table& table) const {
  std::vector<std::size_t> indices(numbers.empty() ? table.rows() : 0);
  std::iota(indices.begin(), indices.end(), 0);
  for (const int number : numbers) {
    if (number < 1 || std::cmp_greater(number, table.rows())) {
      throw UsageError(fmt::format("--row must be from 1 to {}, not {}", table.rows(), number));
    }
    indices.push_back(number - 1);
  }
  return indices;
}

std::string cell_text(double cell, const Field& field) {
  if (std::isnan(cell)) return "missing";
  if (field.is_categorical()) return field.categories[static_cast<std::size_t>(cell)];
  return field.type == ColumnType::date ? format_date(cell) : format_number(cell);
}

Json cell_json(double cell, const Field& field) {
  if (std::isnan(cell) || field.type == ColumnType::numeric) return cell;
  return cell_text(cell, field);
}

std::string bar_of(double length) {
  constexpr std::array parts{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  constexpr double width = 20;
  if (!(length > 0)) return "";
  auto eighths =
      static_cast<std::size_t>(std::lround(std::min(length, 1.0) * width * parts.size()));
  std::string bar;
  for (; eighths >= parts.size(); eighths -= parts.size()) bar += "█";
  return bar + parts[eighths];
}

}  // namespace weald::cli
