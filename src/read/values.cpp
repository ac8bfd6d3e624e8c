#include "read/values.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/numbers.h"
#include "base/text.h"
#include "weald/error.h"

namespace weald {

/// The cells of some words, and the first of those words.
struct WordCount {
  std::size_t cells = 0;
  std::size_t first = 0;

  void add(const Words& words, std::size_t word) {
    if (cells == 0) first = word;
    cells += words.cells(word);
  }
};

namespace {

bool has_letter(std::string_view text, char letter) {
  return text.find(letter) != std::string_view::npos;
}

std::string_view options_for(ColumnType type) {
  return type == ColumnType::date ? "--day-first or --month-first" : "--decimal . or --decimal ,";
}

std::string_view convention_name(const CellRule& rule) {
  if (rule.type == ColumnType::date) {
    return rule.convention == day_first ? "the day first" : "the month first";
  }
  return rule.convention == decimal_point ? "a decimal point" : "a decimal comma";
}

std::string spelled_value(double value, ColumnType type) {
  return type == ColumnType::date ? format_date(value) : format_number(value);
}

[[noreturn]] void refuse_strays(const Words& words, WordCount strays, const std::string& name,
                                const CellRule& rule, bool is_known_type, bool is_all_strays) {
  const std::string_view text = trimmed(words[strays.first]);
  const std::string start =
      fmt::format("{}: {}", place_of(words, strays.first, name), in_quotes(as_text(text)));
  const std::string_view kind = rule.type == ColumnType::date ? "date" : "number";
  const std::string more =
      strays.cells > 1 ? fmt::format(" ({} cells are like this)", strays.cells) : "";
  if (parse_value(text, rule.type, 1 - rule.convention)) {
    throw DataError(fmt::format(
        "{} is not a {} with {}, which is how the column is read{}. Write the column one way; {} "
        "says which",
        start, kind, convention_name(rule), more, options_for(rule.type)));
  }
  const bool has_unit = rule.type == ColumnType::numeric && split_measure(text);
  if (is_all_strays && !has_unit) {
    throw DataError(
        fmt::format("{} is not a {}, nor is any cell of the column, but it must hold {}s. Is it "
                    "the right column?",
                    start, kind, kind));
  }
  throw DataError(
      fmt::format("{} is not a {}{}, but the column {} {}s. Correct it, {}{}{}", start, kind, more,
                  is_known_type ? "must hold" : "seems to hold", kind, is_known_type ? "or " : "",
                  has_unit ? "give --drop-units to read the numbers alone"
                           : "list it in --missing if it means no value",
                  is_known_type ? "" : ", or name the column in --categorical or --ignore"));
}

/// A frame's booleans may have been trained on as numbers.
std::optional<double> parse_boolean(std::string_view text) {
  const std::string folded = fold_case(text);
  if (folded != "true" && folded != "false") return std::nullopt;
  return folded == "true" ? 1 : 0;
}

}  // namespace

struct ValueReader::Tally {
  std::array<WordCount, 2> only;  ///< Cells that one convention reads and the other does not.
  WordCount doubtful;             ///< Cells that they read differently.
  std::optional<Convention> shown;
};

std::string place_of(const Words& words, std::size_t word, const std::string& column) {
  return fmt::format("line {}, column {}", words.first_line(word), in_quotes(column));
}

ValueReader::ValueReader(const ReadOptions& options, std::optional<char> separator)
    : missing_(options.missing),
      has_value_markers_(
          options.missing &&
          std::any_of(options.missing->begin(), options.missing->end(),
                      [](const std::string& text) { return is_value(trimmed(text)); })),
      drops_units_(options.drop_units),
      separator_(separator),
      dots_are_decimal_(separator == ',') {
  if (options.decimal) {
    if (options.decimal != '.' && options.decimal != ',') {
      throw OptionError("decimal", "must be a point or a comma");
    }
    numbers_.chosen = options.decimal == ',' ? decimal_comma : decimal_point;
  }
  if (options.date_order) {
    dates_.chosen = options.date_order == DateOrder::day_first ? day_first : month_first;
  }
}

std::optional<double> ValueReader::parse(std::string_view text, ColumnType type,
                                         Convention convention) const {
  const auto value = parse_value(text, type, convention);
  if (value || !drops_units_ || type != ColumnType::numeric) return value;
  const auto measure = split_measure(text);
  return measure ? parse_number(measure->number, convention) : std::nullopt;
}

ValueReader::Tally ValueReader::tally(const Words& words, ColumnType type) const {
  Tally tally;
  for_each_filled(words, missing_, [&](std::size_t word, std::string_view text) {
    const auto first = parse(text, type, 0);
    const auto second = parse(text, type, 1);
    if (first == second) return;
    (first && second ? tally.doubtful : tally.only[first ? 0 : 1]).add(words, word);
  });
  if (tally.only[0].cells + tally.only[1].cells == 0) return tally;
  tally.shown = tally.only[1].cells > tally.only[0].cells ? 1 : 0;
  // One slip such as `1,5` among hundreds like `1.234` must not turn those into thousands.
  const bool is_slip = type == ColumnType::numeric && tally.shown == decimal_comma &&
                       tally.only[1].cells * 10 < tally.doubtful.cells &&
                       has_letter(words[tally.doubtful.first], '.') &&
                       !has_letter(words[tally.only[1].first], '.');
  if (is_slip) tally.shown.reset();
  return tally;
}

void ValueReader::learn_from(const Words& words, ColumnType type) {
  if (const auto shown = tally(words, type).shown) {
    (type == ColumnType::date ? dates_ : numbers_).seen[*shown] = true;
  }
}

CellRule ValueReader::rule_from(const Tally& tally, ColumnType type) const {
  const Habit& habit = type == ColumnType::date ? dates_ : numbers_;
  std::optional<Convention> convention = habit.chosen ? habit.chosen : tally.shown;
  if (!convention && habit.seen[0] != habit.seen[1]) convention = habit.seen[1] ? 1 : 0;
  return {.type = type,
          .convention = convention.value_or(0),
          .is_sure = convention.has_value(),
          .has_mattered = tally.shown || tally.doubtful.cells > 0};
}

CellRule ValueReader::rule_for(const Words& sample, ColumnType type) const {
  return rule_from(tally(sample, type), type);
}

bool ValueReader::read_slowly(std::string_view cell, const CellRule& rule, double& value) const {
  const std::string_view text = trimmed(cell);
  const auto parsed = text.empty() ? std::nullopt : parse_value(text, rule.type, rule.convention);
  value = missing_cell;
  if ((!parsed || has_value_markers_) && missing_.has(text)) return true;
  if (!parsed || (!rule.takes_padded && is_zero_padded(text))) return false;
  if (!missing_.has(*parsed)) value = *parsed;
  if (rule.is_sure) return true;
  if (rule.type == ColumnType::numeric && !has_letter(text, ',') &&
      (dots_are_decimal_ || !has_letter(text, '.'))) {
    return true;
  }
  return parse_value(text, rule.type, 1 - rule.convention).value_or(*parsed) == *parsed;
}

/// `1.234` with nothing else to go by is a fraction, unless the file has the semicolons that go
/// with decimal commas, or the column also has the whole numbers that go with thousands points.
bool ValueReader::is_doubt_harmless(const Words& words, const Tally& tally, ColumnType type) const {
  if (tally.doubtful.cells == 0) return true;
  if (type == ColumnType::date) return false;
  bool has_commas = false;
  bool has_whole_numbers = false;
  for_each_filled(words, missing_, [&](std::size_t /*word*/, std::string_view text) {
    has_commas |= has_letter(text, ',');
    has_whole_numbers |= !has_letter(text, '.');
  });
  return !has_commas && (dots_are_decimal_ || (separator_ != ';' && !has_whole_numbers));
}

void ValueReader::check_one_unit(const Words& words, const std::string& name) const {
  std::string_view unit;
  for_each_filled(words, missing_, [&](std::size_t word, std::string_view text) {
    const auto measure = is_value(text) ? std::nullopt : split_measure(text);
    if (!measure) return;
    if (unit.empty()) unit = measure->unit;
    if (unit == measure->unit) return;
    throw DataError(fmt::format(
        "{}: {} has another unit than {} above it, so --drop-units would mix them. Convert them to "
        "one unit",
        place_of(words, word, name), in_quotes(text), in_quotes(unit)));
  });
}

std::vector<double> ValueReader::read_all(const Words& words, const std::string& name,
                                          CellRule& rule, bool is_known_type) const {
  const ColumnType type = rule.type;
  if (drops_units_ && type == ColumnType::numeric) check_one_unit(words, name);
  const Tally counts = tally(words, type);
  if (!rule.is_sure) rule = rule_from(counts, type);

  std::vector<double> values(words.size(), missing_cell);
  WordCount strays;
  for_each_filled(words, missing_, [&](std::size_t word, std::string_view text) {
    auto value = parse(text, type, rule.convention);
    if (!value && is_known_type && type == ColumnType::numeric) value = parse_boolean(text);
    if (!value) return strays.add(words, word);
    if (!missing_.has(*value)) values[word] = *value;
  });
  if (strays.cells > 0) {
    const auto is_nan = [](double value) { return std::isnan(value); };
    const bool is_all_strays = is_known_type && strays.cells > words.cells(strays.first) &&
                               std::all_of(values.begin(), values.end(), is_nan);
    refuse_strays(words, strays, name, rule, is_known_type, is_all_strays);
  }
  if (rule.is_sure || is_doubt_harmless(words, counts, type)) return values;

  const std::string_view text = trimmed(words[counts.doubtful.first]);
  throw DataError(
      fmt::format("{}: {} could be {} or {}, and nothing in the file says which. Give {}",
                  place_of(words, counts.doubtful.first, name), in_quotes(text),
                  spelled_value(parse(text, type, 0).value_or(0), type),
                  spelled_value(parse(text, type, 1).value_or(0), type), options_for(type)));
}

}  // namespace weald
