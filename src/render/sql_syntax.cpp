#include "render/sql_syntax.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <set>

#include "base/text.h"
#include "render/escape.h"
#include "weald/error.h"

namespace weald {
namespace {

std::string sql_quoted(std::string_view text, const std::string& quote) {
  if (text.find('\0') != std::string_view::npos) {
    throw ModelError(fmt::format("SQL cannot hold the zero byte in {}", in_quotes(text)));
  }
  return quote + replace_all(text, quote, quote + quote) + quote;
}

// Dates are compared as ISO text, since every database has its own way to get at the seconds. With
// these characters trimmed from its end, a moment has one spelling, and still sorts in its place.
constexpr std::string_view date_padding = "0:. Z+";

std::string sql_date(double seconds) {
  constexpr double year_1 = -62'135'596'800, year_10000 = 253'402'300'800;
  if (seconds < year_1) return "''";
  if (seconds >= year_10000) return "'9999-99'";
  std::string date = format_date(seconds);
  date.erase(date.find_last_not_of(date_padding) + 1);
  return '\'' + date + '\'';
}

/// Files that are imported without types hold numbers as text, and missing cells as ''.
std::string sql_reading(const Field& field, CellKind kind) {
  const std::string cell = "data." + sql_name(field.name);
  std::string text = "CAST(" + cell + " AS TEXT)";
  const std::string if_known = "CASE WHEN " + text + " NOT IN ('', '?', 'NA', 'NaN') THEN";
  switch (kind) {
    case CellKind::number:
      return fmt::format("{} CAST({} AS DOUBLE PRECISION) END", if_known, cell);
    case CellKind::date:
      return fmt::format("{} RTRIM(REPLACE({}, 'T', ' '), '{}') END", if_known, text, date_padding);
    case CellKind::boolean:
      return fmt::format(
          "CASE WHEN LOWER({0}) IN ('true', '1', '1.0') THEN 1 "
          "WHEN LOWER({0}) IN ('false', '0', '0.0') THEN 0 END",
          text);
    case CellKind::text: break;
  }
  return text;
}

}  // namespace

std::string sql_name(std::string_view name) { return sql_quoted(name, "\""); }

std::string sql_number(double number) {
  if (std::isinf(number)) return number > 0 ? "9e999" : "-9e999";
  // SQLite rounds a literal twice, by way of a long double. That misreads about one shortest
  // spelling in a thousand: those that lie almost midway between two doubles.
  std::string shortest = format_number(number);
  long double read = 0;
  std::from_chars(shortest.data(), shortest.data() + shortest.size(), read);
  const long double exaggerated = read + (read - number) / 16;
  return static_cast<double>(exaggerated) == number ? shortest : fmt::format("{:.18g}", number);
}

std::string sql_class(const Field& target, std::size_t index) {
  return cell_kind(target) == CellKind::number
             ? sql_number(cell_number(static_cast<double>(index), target))
             : sql_quoted(target.categories[index], "'");
}

SqlInputs::SqlInputs(const Model& model, bool own_names)
    : features_(model.schema.features), own_names_(own_names) {
  std::set<std::uint32_t> used;
  for (const Tree& tree : model.trees) {
    for (NodeId id = 0; id < tree.size(); ++id) {
      if (!tree.is_leaf(id)) used.insert(tree.split(id).feature);
    }
  }
  used_.assign(used.begin(), used.end());
  for (const Field& field : features_) kinds_.push_back(cell_kind(field));
}

std::string SqlInputs::column(std::uint32_t feature) const {
  return own_names_ ? sql_name(features_[feature].name) : fmt::format("x{}", feature);
}

std::string SqlInputs::definition() const {
  std::vector<std::string> readings;
  for (const std::uint32_t feature : used_) {
    readings.push_back(sql_reading(features_[feature], kinds_[feature]) + " AS " + column(feature));
  }
  if (readings.empty()) readings.emplace_back("0 AS unused");
  return fmt::format("inputs AS (SELECT\n    {}\n  )", fmt::join(readings, ",\n    "));
}

std::string SqlInputs::columns() const {
  std::string list;
  for (const std::uint32_t feature : used_) list += column(feature) + ", ";
  return list;
}

std::string SqlInputs::literal(double cell, std::uint32_t feature) const {
  const Field& field = features_[feature];
  switch (kinds_[feature]) {
    case CellKind::text: return sql_quoted(field.categories[static_cast<std::size_t>(cell)], "'");
    case CellKind::date: return sql_date(cell);
    default: return sql_number(cell_number(cell, field));
  }
}

std::string SqlInputs::test(const Condition& condition) const {
  const std::uint32_t feature = condition.feature;
  const std::string name = column(feature);
  std::string known;
  if (condition.up_to) {
    known = name + " <= " + literal(*condition.up_to, feature);
  } else if (condition.above) {
    known = name + " > " + literal(*condition.above, feature);
  } else if (condition.listed.empty()) {
    if (condition.only_listed) return condition.missing ? name + " IS NULL" : "1 = 0";
    return condition.missing ? "1 = 1" : name + " IS NOT NULL";
  } else if (condition.listed.size() == 1) {
    known = name + (condition.only_listed ? " = " : " <> ") + literal(condition.listed[0], feature);
  } else {
    std::vector<std::string> cells;
    for (const double cell : condition.listed) cells.push_back(literal(cell, feature));
    known = fmt::format("{} {} ({})", name, condition.only_listed ? "IN" : "NOT IN",
                        fmt::join(cells, ", "));
  }
  return condition.missing ? fmt::format("({} OR {} IS NULL)", known, name) : known;
}

}  // namespace weald
