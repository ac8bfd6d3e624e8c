// Columns of numbers and dates: whether a column is one, and under which convention.
//
// A column's own cells settle its convention if they can, and the file's other columns otherwise.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/team.h"
#include "read/cells.h"
#include "read/words.h"

namespace weald {

/// How to read a column's cells one by one, without seeing the others.
struct CellRule {
  ColumnType type = ColumnType::numeric;
  Convention convention = 0;
  bool is_sure = false;       ///< If not, a cell that the conventions read differently is refused.
  bool has_mattered = false;  ///< Some cell would not read the same under the other convention.
  bool takes_padded = false;  ///< If not, `007` is refused, as it may be a code.
};

struct TypeVerdict {
  ColumnType type = ColumnType::categorical;
  std::size_t values = 0;  ///< Cells that spell a number or a date.
  std::size_t others = 0;  ///< The rest of those that are not missing.
};

class ValueReader {
 public:
  ValueReader(const ReadOptions& options, std::optional<char> separator);

  const MissingMarkers& missing() const { return missing_; }

  /// Numbers and dates win if most cells are those, whatever strays stand among them.
  /// `as_classes` asks for categories unless every cell is a number of its own.
  TypeVerdict type_of(const Words& words, Team& team, bool as_classes = false) const;
  /// Takes note of the convention that a column shows, for the others.
  void learn_from(const Words& words, ColumnType type);
  /// A rule for the column that `sample` starts.
  CellRule rule_for(const Words& sample, ColumnType type) const;

  /// False if the cell cannot be read without the rest of its column.
  [[gnu::always_inline]] bool read(std::string_view cell, const CellRule& rule,
                                   double& value) const {
    return (!has_value_markers_ && read_plain(cell, rule, value)) || read_slowly(cell, rule, value);
  }

  /// The value of each word, or a DataError. A sure `rule` is kept to; another is settled.
  std::vector<double> read_all(const Words& words, const std::string& name, CellRule& rule,
                               bool is_known_type) const;

 private:
  struct Tally;
  struct Habit {
    std::optional<Convention> chosen{};
    std::array<bool, 2> seen{};
  };

  [[gnu::always_inline]] bool read_plain(std::string_view cell, const CellRule& rule,
                                         double& value) const {
    if (rule.type == ColumnType::date) return parse_plain_date(cell, value);
    constexpr char no_mark = '0';  // Never taken for a mark, so only whole numbers pass.
    const char mark = !rule.is_sure && !dots_are_decimal_ ? no_mark
                      : rule.convention == decimal_comma  ? ','
                                                          : '.';
    return parse_short_number(cell, mark, value) || (mark == '.' && parse_long_number(cell, value));
  }
  bool read_slowly(std::string_view cell, const CellRule& rule, double& value) const;
  std::optional<double> parse(std::string_view text, ColumnType type, Convention convention) const;
  Tally tally(const Words& words, ColumnType type) const;
  CellRule rule_from(const Tally& tally, ColumnType type) const;
  bool is_doubt_harmless(const Words& words, const Tally& tally, ColumnType type) const;
  void check_one_unit(const Words& words, const std::string& name) const;

  MissingMarkers missing_;
  bool has_value_markers_;
  bool drops_units_;
  std::optional<char> separator_;
  bool dots_are_decimal_;  ///< Those who write decimal commas do not separate cells with commas.
  Habit numbers_, dates_;
};

/// Calls `visit(word, trimmed text)` on the words that are not missing.
template <class Visit>
void for_each_filled(const Words& words, const MissingMarkers& missing, Visit visit) {
  for (std::size_t word = 0; word < words.size(); ++word) {
    const std::string_view text = trimmed(words[word]);
    if (!missing.has(text)) visit(word, text);
  }
}

/// `line 7, column 'x'`: where a word first stands.
std::string place_of(const Words& words, std::size_t word, const std::string& column);

}  // namespace weald
