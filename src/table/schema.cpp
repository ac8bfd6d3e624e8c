#include "weald/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "base/numbers.h"
#include "base/text.h"
#include "table/names.h"
#include "weald/error.h"

namespace weald {
namespace {

constexpr std::int32_t no_category = -1;

/// Text is compared literally. Numbers and booleans were given no spelling by the user, so if
/// either side holds those, `1` is `1.0` and `True` is `TRUE` and `1`.
std::string value_key(const std::string& category) {
  if (const auto number = parse_plain_number(category)) return format_number(*number);
  const std::string folded = fold_case(category);
  return folded == "true" ? "1" : folded == "false" ? "0" : category;
}

/// For each of the given categories, its index among the known ones.
std::vector<std::int32_t> known_codes(const Field& known, const Field& given) {
  std::unordered_map<std::string_view, std::int32_t> by_spelling(known.categories.size());
  std::unordered_map<std::string, std::int32_t> by_value;
  const bool are_values = given.labels != LabelKind::text || known.labels == LabelKind::boolean;
  for (std::int32_t code = 0; code < std::ssize(known.categories); ++code) {
    by_spelling.emplace(known.categories[code], code);
    if (!are_values) continue;
    const auto [entry, is_new] = by_value.emplace(value_key(known.categories[code]), code);
    if (!is_new) entry->second = no_category;
  }
  std::vector<std::int32_t> codes;
  for (const std::string& category : given.categories) {
    if (const auto same = by_spelling.find(category); same != by_spelling.end()) {
      codes.push_back(same->second);
      continue;
    }
    const auto equal = are_values ? by_value.find(value_key(category)) : by_value.end();
    codes.push_back(equal == by_value.end() ? no_category : equal->second);
  }
  return codes;
}

std::vector<std::int32_t> recoded(const Column& column, const std::vector<std::int32_t>& new_code) {
  std::vector<std::int32_t> codes;
  codes.reserve(column.size());
  for (const double cell : column.to_vector()) {
    codes.push_back(std::isnan(cell) ? no_category : new_code[static_cast<std::size_t>(cell)]);
  }
  return codes;
}

void report_unseen(const Field& field, const Column& column, const std::vector<std::int32_t>& codes,
                   std::vector<UnseenCategories>& unseen) {
  UnseenCategories found{field.name, 0, {}, {}};
  for (std::size_t row = 0; row < codes.size(); ++row) {
    if (codes[row] != no_category || std::isnan(column[row])) continue;
    if (found.cells++ > 0) continue;
    found.example = column.field().categories[static_cast<std::size_t>(column[row])];
    found.nearest = nearest_spelling(found.example, field.categories);
  }
  if (found.cells > 0) unseen.push_back(std::move(found));
}

std::string_view contents_of(const Field& field) {
  if (field.is_categorical()) return "text";
  return field.type == ColumnType::date ? "dates" : "numbers";
}

/// The first cell that is no number, for a message.
std::string text_example(const Column& column) {
  for (std::size_t row = 0; column.field().is_categorical() && row < column.size(); ++row) {
    if (std::isnan(column[row])) continue;
    const std::string& text = column.field().categories[static_cast<std::size_t>(column[row])];
    if (parse_plain_number(text)) continue;
    return fmt::format(", such as {} in row {} (counting from 0)", in_quotes(text), row);
  }
  return "";
}

[[noreturn]] void refuse_type(const Field& field, const Column& given) {
  throw DataError(fmt::format("column {} held {} in training, but here it holds {}{}",
                              in_quotes(field.name), contents_of(field), contents_of(given.field()),
                              text_example(given)));
}

bool is_all_missing(const Column& column) {
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (!std::isnan(column[row])) return false;
  }
  return true;
}

Column with_categories(const Field& field, const Column& given) {
  if (given.field().type == ColumnType::date && !is_all_missing(given)) {
    refuse_type(field, given);
  }
  return given.field().is_categorical() ? given : given.as_categorical();
}

Column match_categories(const Field& field, const Column& given,
                        std::vector<UnseenCategories>* unseen) {
  if (given.field().is_categorical() && given.field().categories == field.categories) return given;
  const Column column = with_categories(field, given);
  std::vector<std::int32_t> codes = recoded(column, known_codes(field, column.field()));
  if (unseen != nullptr) report_unseen(field, column, codes, *unseen);
  return Column::categories(field, std::move(codes));
}

/// Categories that were numbers or booleans to begin with can go back.
std::optional<Column> categories_as_numbers(const Field& field, const Column& given) {
  if (field.type != ColumnType::numeric || given.field().labels == LabelKind::text) return {};
  std::vector<double> values;
  for (const std::string& category : given.field().categories) {
    values.push_back(parse_plain_number(value_key(category)).value_or(missing_cell));
  }
  std::vector<double> cells = given.to_vector();
  for (double& cell : cells) {
    if (!std::isnan(cell)) cell = values[static_cast<std::size_t>(cell)];
  }
  return Column::numbers(field, std::move(cells));
}

/// Plain numbers may stand for dates, as a matrix has no other way to hold them.
Column match_numbers(const Field& field, const Column& given) {
  if (given.field().type == field.type || given.field().type == ColumnType::numeric) return given;
  if (is_all_missing(given)) return Column::numbers(field, given.to_vector());
  if (auto numbers = categories_as_numbers(field, given)) return *std::move(numbers);
  refuse_type(field, given);
}

}  // namespace

std::size_t Schema::slots() const {
  std::size_t slots = 0;
  for (const Field& target : targets) {
    slots += target.is_categorical() ? target.categories.size() : 1;
  }
  return slots;
}

Schema schema_of(const Dataset& data) {
  return {data.features.fields(), data.targets.fields(), data.features.named()};
}

std::string UnseenCategories::message() const {
  return fmt::format(
      "column {} has {} with a category that was not in training, such as {}{}; treated as missing",
      in_quotes(column), counted(cells, "cell"), in_quotes(example),
      nearest.empty() ? "" : fmt::format(" (the nearest known is {})", in_quotes(nearest)));
}

Table match_features(const Schema& schema, const Table& table,
                     std::vector<UnseenCategories>* unseen) {
  const bool by_name = schema.named && table.named();
  const auto is_named_as = [](const Field& field, const Column& column) {
    return field.name == column.name();
  };
  const bool in_order =
      !by_name || std::equal(schema.features.begin(), schema.features.end(),
                             table.columns().begin(), table.columns().end(), is_named_as);
  Positions positions;
  if (!in_order) {
    const std::vector<std::string> wanted = names_of(schema.features);
    const std::vector<std::string> names = names_of(table);
    positions = find_names(wanted, names, Match::exact);
    require_found(wanted, positions, names);
  } else if (table.width() != schema.features.size()) {
    throw DataError(fmt::format("the table has {}, but the model takes {}",
                                counted(table.width(), "column"), schema.features.size()));
  }
  std::vector<Column> columns;
  columns.reserve(schema.features.size());
  for (const Field& field : schema.features) {
    const Column& given = table[in_order ? columns.size() : *positions[columns.size()]];
    columns.push_back(field.is_categorical() ? match_categories(field, given, unseen)
                                             : match_numbers(field, given));
  }
  return Table(std::move(columns), by_name);
}

Column match_target(const Field& target, const Column& given) {
  if (!target.is_categorical()) return match_numbers(target, given).renamed(target.name);
  const Column column = with_categories(target, given).as_categorical();
  std::vector<std::int32_t> new_code = known_codes(target, column.field());
  Field extended = target;
  for (std::size_t category = 0; category < new_code.size(); ++category) {
    if (new_code[category] != no_category) continue;
    new_code[category] = static_cast<std::int32_t>(extended.categories.size());
    extended.categories.push_back(column.field().categories[category]);
  }
  return Column::categories(std::move(extended), recoded(column, new_code));
}

}  // namespace weald
