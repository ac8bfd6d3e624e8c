#include "read/totals.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "read/cells.h"
#include "weald/error.h"

namespace weald {
namespace {

constexpr std::array<std::string_view, 17> sum_labels{
    "total",  "totals", "grand total", "subtotal", "sub-total", "sum",  "summe", "gesamt", "totale",
    "totaal", "suma",   "合计",        "总计",     "小计",      "合計", "總計",  "итого"};
/// These are common categories, so only blank cells beside them give a row away.
constexpr std::array<std::string_view, 5> mean_labels{"average", "mean", "avg", "平均", "平均值"};

bool is_among(std::span<const std::string_view> labels, std::string_view folded) {
  if (folded.ends_with(':')) folded.remove_suffix(1);
  return std::find(labels.begin(), labels.end(), folded) != labels.end();
}

/// This runs on every row, so it rules most out by their first two bytes.
bool may_be_label(std::string_view cell) {
  if (cell.size() < 3 || cell.size() > 12) return false;
  const auto starts_alike = [&](std::string_view label) {
    return (label[0] | 0x20) == (cell[0] | 0x20) && (label[1] | 0x20) == (cell[1] | 0x20);
  };
  return static_cast<unsigned char>(cell[0]) >= 'A' &&
         (std::any_of(sum_labels.begin(), sum_labels.end(), starts_alike) ||
          std::any_of(mean_labels.begin(), mean_labels.end(), starts_alike));
}

bool has_category(const Schema& schema, const std::string& label) {
  const auto is_label = [&](const std::string& category) {
    return fold_case(category) == fold_case(label);
  };
  const auto has_it = [&](const Field& field) {
    return std::any_of(field.categories.begin(), field.categories.end(), is_label);
  };
  return std::any_of(schema.features.begin(), schema.features.end(), has_it) ||
         std::any_of(schema.targets.begin(), schema.targets.end(), has_it);
}

[[noreturn]] void refuse_totals(std::size_t line, const std::string& sign) {
  throw DataError(fmt::format(
      "line {0} looks like a row of totals: {1}. Leave it out with --skip-lines {0}, or keep it "
      "with --keep-totals",
      line, sign));
}

bool ends_with_its_sum(const Column& column) {
  const double last = column[column.size() - 1];
  double sum = 0;
  std::size_t terms = 0;
  // Rounded terms stray from their total a little. With negative ones, a match could be chance.
  constexpr double tolerance = 1e-5;
  for (std::size_t row = 0; row + 1 < column.size(); ++row) {
    const double cell = column[row];
    if (std::isnan(cell) || cell == 0) continue;
    sum += cell;
    ++terms;
    if (cell < 0 || !(sum <= last * (1 + tolerance))) return false;
  }
  return terms >= 4 && std::isfinite(last) && sum >= last * (1 - tolerance);
}

}  // namespace

void TotalsWatch::look_at(Cells row, std::size_t line) {
  std::size_t column = 0;
  while (column + 1 < row.size() && row[column].empty()) ++column;
  const std::string_view label = trimmed(row[column]);
  if (!may_be_label(label)) return;
  const std::string folded = fold_case(label);
  if (!is_among(sum_labels, folded) && !is_among(mean_labels, folded)) return;
  if (std::none_of(row.begin(), row.end(), [](auto cell) { return is_value(trimmed(cell)); }))
    return;
  Sightings& seen =
      by_label_.try_emplace(std::string(label), Sightings{line, column}).first->second;
  ++seen.rows;
  seen.rows_with_blanks +=
      std::any_of(row.begin(), row.end(), [](auto cell) { return trimmed(cell).empty(); });
}

void TotalsWatch::merge(const TotalsWatch& later) {
  for (const auto& [label, more] : later.by_label_) {
    const auto [entry, is_new] = by_label_.emplace(label, more);
    if (is_new) continue;
    entry->second.rows += more.rows;
    entry->second.rows_with_blanks += more.rows_with_blanks;
  }
}

void TotalsWatch::check(std::size_t last_line, const Schema* schema) const {
  for (const auto& [label, seen] : by_label_) {
    const bool is_sum = is_among(sum_labels, fold_case(label));
    const bool is_always_gappy = seen.rows_with_blanks == seen.rows && (is_sum || seen.rows == 1);
    if (!is_always_gappy && !(is_sum && seen.first_line == last_line)) continue;
    if (schema != nullptr && has_category(*schema, label)) continue;
    refuse_totals(seen.first_line,
                  fmt::format("column {} says {}", seen.column + 1, in_quotes(label)));
  }
}

void check_last_row_is_not_sums(const Table& table, std::size_t last_line) {
  if (table.rows() == 0) return;
  std::vector<std::string> summed;
  bool has_blank = false;
  for (const Column& column : table.columns()) {
    if (std::isnan(column[table.rows() - 1])) {
      has_blank = true;
    } else if (column.field().type == ColumnType::numeric && ends_with_its_sum(column)) {
      summed.push_back(column.name());
    }
  }
  if (summed.size() < (has_blank ? 1 : 2)) return;
  refuse_totals(last_line, "it holds the sum of " + quoted_list(summed));
}

}  // namespace weald
