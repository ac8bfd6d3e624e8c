#include "read/cells.h"

#include <algorithm>

#include "base/numbers.h"
#include "base/text.h"
#include "base/text_dates.h"
#include "read/rows.h"

namespace weald {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::size_t longest_number = 400;

constexpr std::array usual_markers{"NA",    "N/A",    "n/a",     "N/a",     "NaN",   "nan",
                                   "NAN",   "-nan",   "?",       "NULL",    "null",  "<NA>",
                                   "\\N",   "#N/A",   "#DIV/0!", "#VALUE!", "#REF!", "#NAME?",
                                   "#NUM!", "#NULL!", "#SPILL!", "#CALC!"};
constexpr std::array<std::string_view, 5> wide_spaces{"\u00a0", "\u3000", "\u202f", "\u200b",
                                                      "\ufeff"};
constexpr std::array<std::string_view, 14> currencies{
    "$", "€", "£", "¥", "￥", "₹", "₩", "US$", "R$", "USD", "EUR", "GBP", "CHF", "RMB"};

/// The length of the padding that starts the cell or, if `at_end`, ends it.
std::size_t padding_length(std::string_view cell, bool at_end) {
  if (cell.empty()) return 0;
  const auto byte = static_cast<unsigned char>(at_end ? cell.back() : cell.front());
  if (byte == ' ' || byte == 0 || (byte >= '\t' && byte <= '\r')) return 1;
  if (byte < 0x80) return 0;
  for (const std::string_view space : wide_spaces) {
    if (at_end ? cell.ends_with(space) : cell.starts_with(space)) return space.size();
  }
  return 0;
}

/// Whether the part before the decimal mark has its digits in groups of three, or in India's twos
/// and a last three.
bool is_grouped(std::string_view whole, char mark) {
  const std::size_t first = whole.find(mark);
  if (first == 0 || first > 3 || whole[0] == '0') return false;
  for (whole.remove_prefix(first + 1);;) {
    const std::size_t group = whole.find(mark);
    if (group == nowhere) return whole.size() == 3;
    if (group != 3 && (group != 2 || mark != ',')) return false;
    whole.remove_prefix(group + 1);
  }
}

/// Takes a sign off, in the forms that accounts have too, and says whether it was a minus.
bool take_minus(std::string_view& text) {
  if (take(text, "-")) return true;
  if (take(text, "+") || text.size() < 2) return false;
  const bool in_brackets = text.front() == '(' && text.back() == ')';
  if (!in_brackets && text.back() != '-') return false;
  text = text.substr(in_brackets, text.size() - 1 - in_brackets);
  return true;
}

/// Rules out most codes, such as `3fa8-12`, at little cost.
bool has_letter_of_no_number(std::string_view cell) {
  return std::any_of(cell.begin(), cell.end(), [](char letter) {
    const int small = letter | 0x20;
    return small >= 'a' && small <= 'd';
  });
}

std::optional<double> parse_typed_number(std::string_view cell, Convention convention) {
  const std::string typed = plain_typography(cell);
  std::string_view text = typed;
  const bool is_negative = take_minus(text);
  if (text.empty() || text[0] == '-') return std::nullopt;

  const char decimal_mark = convention == decimal_comma ? ',' : '.';
  const char other_mark = convention == decimal_comma ? '.' : ',';
  const std::string_view whole = text.substr(0, text.find(decimal_mark));
  std::string plain(whole);
  if (const std::size_t at = whole.find_first_of(".,' "); at != nowhere) {
    if (!is_grouped(whole, whole[at])) return std::nullopt;
    std::erase(plain, whole[at]);
    if (plain.find_first_not_of(digits) != nowhere) return std::nullopt;
  }
  if (whole.size() < text.size()) {
    if (text.find(other_mark, whole.size()) != nowhere) return std::nullopt;
    plain.append(".").append(text.substr(whole.size() + 1));
  }
  const auto number = parse_plain_number(plain);
  if (!number) return std::nullopt;
  return is_negative ? -*number : *number;
}

}  // namespace

std::string_view without_padding(std::string_view cell) {
  while (const std::size_t length = padding_length(cell, false)) cell.remove_prefix(length);
  while (const std::size_t length = padding_length(cell, true)) cell.remove_suffix(length);
  return cell;
}

std::string as_text(std::string_view cell) {
  if (cell.starts_with(stored_number_mark)) cell.remove_prefix(1);
  return composed(trimmed(cell));
}

std::optional<double> parse_number(std::string_view cell, Convention convention) {
  if (cell.empty() || cell.size() > longest_number) return std::nullopt;
  if (cell[0] == stored_number_mark) return parse_plain_number(cell.substr(1));
  const bool starts_with_letter = (cell[0] | 0x20) >= 'a' && (cell[0] | 0x20) <= 'z';
  if (convention == decimal_point || starts_with_letter) {
    const auto number = parse_plain_number(cell);
    if (number || starts_with_letter) return number;
  }
  return has_letter_of_no_number(cell) ? std::nullopt : parse_typed_number(cell, convention);
}

bool is_value(std::string_view cell) {
  return parse_number(cell, decimal_point) || parse_number(cell, decimal_comma) ||
         parse_date(cell, day_first) || parse_date(cell, month_first);
}

bool is_zero_padded(std::string_view cell) {
  return cell.size() > 1 && cell[0] == '0' && std::all_of(cell.begin(), cell.end(), is_digit);
}

std::optional<Quantity> split_measure(std::string_view cell) {
  constexpr std::size_t longest_unit = 12;
  const auto* first = std::find_if(cell.begin(), cell.end(), is_digit);
  if (first == cell.end()) return std::nullopt;
  const auto* last = std::find_if(cell.rbegin(), cell.rend(), is_digit).base();
  std::string_view before(cell.begin(), first);
  const std::string_view after = trimmed({last, cell.end()});
  const bool is_negative = before.starts_with('-') || before.ends_with('-');
  if (is_negative) before = before.substr(before.starts_with('-'), before.size() - 1);
  before = trimmed(before);

  const bool is_price = std::find(currencies.begin(), currencies.end(), before) != currencies.end();
  if (is_price ? !after.empty() : !before.empty() || after.empty() || after.size() > longest_unit) {
    return std::nullopt;
  }
  Quantity measure{(is_negative ? "-" : "") + std::string(first, last), is_price ? before : after};
  if (!parse_number(measure.number, decimal_point) &&
      !parse_number(measure.number, decimal_comma)) {
    return std::nullopt;
  }
  return measure;
}

MissingMarkers::MissingMarkers(const std::optional<std::vector<std::string>>& chosen) {
  if (!chosen) markers_.assign(usual_markers.begin(), usual_markers.end());
  for (const std::string& marker : chosen.value_or(std::vector<std::string>())) {
    markers_.emplace_back(trimmed(marker));
    if (const auto number = parse_plain_number(markers_.back())) numbers_.push_back(*number);
  }
  for (const std::string& marker : markers_) longest_ = std::max(longest_, marker.size());
}

bool MissingMarkers::has(std::string_view trimmed_cell) const {
  if (trimmed_cell.size() > longest_) return false;
  return trimmed_cell.empty() ||
         std::any_of(markers_.begin(), markers_.end(), [&](const std::string& marker) {
           return marker[0] == trimmed_cell[0] && marker == trimmed_cell;
         });
}

}  // namespace weald
