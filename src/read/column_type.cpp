// Whether a column holds numbers, dates or categories.
#include <algorithm>
#include <cmath>
#include <mutex>
#include <set>
#include <utility>

#include "read/many_words.h"
#include "read/values.h"

namespace weald {
namespace {

/// More different numbers than this are hardly a list of categories.
constexpr std::size_t most_numbered_categories = 10;
constexpr std::size_t most_padded_codes = 50;
constexpr std::size_t most_units = 3;
constexpr std::size_t most_steps_in_scale = 5;

struct Share {
  std::size_t cells = 0;
  std::size_t spellings = 0;

  void operator+=(Share more) {
    cells += more.cells;
    spellings += more.spellings;
  }
};

struct Census {
  Share numbers, dates, measures, others;
  std::set<std::string_view> units;  ///< Until there are too many.
  bool has_money_or_percent = false;
  bool has_fractions = false;
  std::vector<double> padded;

  void count(std::string_view text, std::size_t cells) {
    const Share share{cells, 1};
    if (const auto number = parse_number(text, decimal_point);
        number || parse_number(text, decimal_comma)) {
      numbers += share;
      has_fractions |= !number || *number != std::trunc(*number);
      if (number && is_zero_padded(text)) padded.push_back(*number);
    } else if (parse_date(text, day_first) || parse_date(text, month_first)) {
      dates += share;
    } else if (const auto measure = split_measure(text)) {
      measures += share;
      if (units.size() <= most_units) units.insert(measure->unit);
      has_money_or_percent |= measure->unit == "%" || !text.ends_with(measure->unit);
    } else {
      others += share;
    }
  }

  void operator+=(const Census& more) {
    numbers += more.numbers;
    dates += more.dates;
    measures += more.measures;
    others += more.others;
    units.insert(more.units.begin(), more.units.end());
    has_money_or_percent |= more.has_money_or_percent;
    has_fractions |= more.has_fractions;
    padded.insert(padded.end(), more.padded.begin(), more.padded.end());
  }
};

Census census_of(const Words& words, const MissingMarkers& missing, Team& team) {
  Census census;
  std::mutex adding;
  for_each_stretch(team, words.size(), [&](std::size_t first, std::size_t end) {
    Census part;
    for (std::size_t word = first; word < end; ++word) {
      const std::string_view text = trimmed(words[word]);
      if (!missing.has(text)) part.count(text, words.cells(word));
    }
    const std::lock_guard lock(adding);
    census += part;
  });
  return census;
}

/// `12 kg` and `15 kg` are quantities; `1st`, `2nd` and `3rd`, or `36 months` and `60 months`
/// again and again, are as good as categories.
bool are_quantities(const Census& census) {
  const auto [cells, spellings] = census.measures;
  if (census.units.size() > most_units || spellings < 3 * census.units.size()) return false;
  return spellings > most_numbered_categories || spellings * 2 > cells ||
         census.has_money_or_percent;
}

/// Such as `007` beside `7`.
bool has_padded_twin(const Words& words, const MissingMarkers& missing,
                     std::vector<double> padded) {
  std::sort(padded.begin(), padded.end());
  bool has_twin = std::adjacent_find(padded.begin(), padded.end()) != padded.end();
  for_each_filled(words, missing, [&](std::size_t /*word*/, std::string_view text) {
    const auto number = is_zero_padded(text) ? std::nullopt : parse_number(text, decimal_point);
    has_twin |= number && std::binary_search(padded.begin(), padded.end(), *number);
  });
  return has_twin;
}

bool outweighs(Share values, Share words, bool may_be_scale) {
  // Such as 1, 2, 3 and `4+`: few numbers, and words that are too frequent to be slips.
  const bool is_scale = may_be_scale && values.spellings <= most_steps_in_scale &&
                        words.cells >= 3 * words.spellings && words.cells * 4 >= values.cells &&
                        words.cells > 0;
  const bool is_varied =
      values.spellings > most_numbered_categories && values.spellings > 3 * words.spellings;
  return (values.cells >= words.cells && !is_scale) || is_varied;
}

ColumnType type_from(Census census, const Words& words, const MissingMarkers& missing,
                     bool as_classes) {
  if (!census.padded.empty() && (as_classes || census.numbers.spellings <= most_padded_codes) &&
      has_padded_twin(words, missing, census.padded)) {
    return ColumnType::categorical;
  }
  if (as_classes) {
    const bool has_text = census.dates.cells + census.measures.cells + census.others.cells > 0;
    return has_text ? ColumnType::categorical : ColumnType::numeric;
  }
  (are_quantities(census) ? census.numbers : census.others) += census.measures;
  const bool has_more_dates = census.dates.cells > census.numbers.cells;
  census.others += has_more_dates ? census.numbers : census.dates;
  if (!outweighs(has_more_dates ? census.dates : census.numbers, census.others,
                 !has_more_dates && !census.has_fractions)) {
    return ColumnType::categorical;
  }
  return has_more_dates ? ColumnType::date : ColumnType::numeric;
}

}  // namespace

TypeVerdict ValueReader::type_of(const Words& words, Team& team, bool as_classes) const {
  Census census = census_of(words, missing_, team);
  const std::size_t values = census.numbers.cells + census.dates.cells;
  const std::size_t others = census.measures.cells + census.others.cells;
  return {type_from(std::move(census), words, missing_, as_classes), values, others};
}

}  // namespace weald
