#include "weald/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "weald/error.h"

namespace weald {
namespace {

Column match_categories(const Field& field, const Column& given) {
  if (given.field().is_categorical() && given.field().categories == field.categories) return given;
  const Column column = given.as_categorical();
  std::unordered_map<std::string_view, std::int32_t> code_of;
  for (const std::string& category : field.categories) {
    code_of.emplace(category, static_cast<std::int32_t>(code_of.size()));
  }
  std::vector<std::int32_t> new_code;
  for (const std::string& category : column.field().categories) {
    const auto found = code_of.find(category);
    new_code.push_back(found == code_of.end() ? -1 : found->second);
  }
  std::vector<std::int32_t> codes;
  for (const double cell : column.to_vector()) {
    codes.push_back(std::isnan(cell) ? -1 : new_code[static_cast<std::size_t>(cell)]);
  }
  return Column::categories(field, std::move(codes));
}

}  // namespace

std::size_t Schema::slots() const {
  std::size_t slots = 0;
  for (const Field& target : targets)
    slots += target.is_categorical() ? target.categories.size() : 1;
  return slots;
}

Schema schema_of(const Dataset& data) {
  return {data.features.fields(), data.targets.fields(), data.features.named()};
}

Table match_features(const Schema& schema, const Table& table, std::vector<UnseenCategories>*) {
  const bool by_name = schema.named && table.named();
  if (!by_name && table.width() != schema.features.size()) {
    throw DataError(fmt::format("the table has {} columns, but the model takes {}", table.width(),
                                schema.features.size()));
  }
  std::vector<Column> columns;
  for (const Field& field : schema.features) {
    const auto index = by_name ? table.find(field.name) : columns.size();
    if (!index) throw DataError(fmt::format("the table has no column '{}'", field.name));
    const Column& given = table[*index];
    if (given.field().is_categorical() && !field.is_categorical()) {
      throw DataError(fmt::format("column '{}' held numbers in training, not text", field.name));
    }
    columns.push_back(field.is_categorical() ? match_categories(field, given) : given);
  }
  return Table(std::move(columns), by_name);
}

}  // namespace weald
