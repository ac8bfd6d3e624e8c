#include "read/categories.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/text.h"
#include "read/values.h"
#include "table/names.h"
#include "weald/error.h"

namespace weald {
namespace {

bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_small(char letter) { return letter >= 'a' && letter <= 'z'; }

/// Whether two spellings that differ in case may be different codes, such as `Aa` and `aa`, `AAA`
/// and `Aaa`, or `AaBb` and `AABB`, rather than one word typed in two ways.
bool may_differ_in_meaning(std::string_view a, std::string_view b) {
  const std::string key = loose_spelling(a);
  if (display_width(key) > 4 || key == "no" || key == "ok") return false;
  if (fold_case(a) != fold_case(b) || composed(a) == composed(b)) return false;
  const auto is_oddly_cased = [](std::string_view text) {
    return std::any_of(text.begin(), text.end(), is_small) &&
           std::any_of(text.begin() + 1, text.end(), is_capital);
  };
  return display_width(key) <= 2 || key.find_first_not_of(key[0]) == std::string::npos ||
         is_oddly_cased(a) || is_oddly_cased(b);
}

void check_na_is_no_code(const Words& words, const std::string& name,
                         const MissingMarkers& missing) {
  std::size_t na = 0;
  while (na < words.size() && trimmed(words[na]) != "NA") ++na;
  if (na == words.size()) return;
  std::vector<std::string> codes;
  std::size_t others = 0;
  for_each_filled(words, missing, [&](std::size_t /*word*/, std::string_view text) {
    if (text.size() == 2 && is_capital(text[0]) && is_capital(text[1])) {
      codes.emplace_back(text);
    } else {
      ++others;
    }
  });
  if (codes.size() <= others) return;
  throw DataError(
      fmt::format("{}: 'NA' could be a missing value, or a code like {}. Give --missing NA if it "
                  "is missing, or "
                  "--missing '' if it is a code",
                  place_of(words, na, name), quoted_list(codes)));
}

/// For each spelling, the commonest of those that are the same category.
std::vector<std::size_t> commonest_spellings(const Words& spellings, const std::string& name,
                                             bool may_refuse) {
  Words keys;
  std::vector<std::size_t> group_of(spellings.size());
  std::vector<std::size_t> commonest;
  for (std::size_t spelling = 0; spelling < spellings.size(); ++spelling) {
    const std::size_t group = group_of[spelling] = keys.add(loose_spelling(spellings[spelling]), 0);
    if (group == commonest.size()) {
      commonest.push_back(spelling);
      continue;
    }
    const std::size_t rival = commonest[group];
    if (may_refuse && may_differ_in_meaning(spellings[spelling], spellings[rival])) {
      throw DataError(fmt::format(
          "{}: {} differs only in letter case from {} on line {}, and in such short codes case may "
          "carry meaning. Give --keep-case to keep them apart, or --merge-case to make them one",
          place_of(spellings, spelling, name), in_quotes(spellings[spelling]),
          in_quotes(spellings[rival]), spellings.first_line(rival)));
    }
    if (spellings.cells(spelling) > spellings.cells(rival)) commonest[group] = spelling;
  }
  for (std::size_t& group : group_of) group = commonest[group];
  return group_of;
}

void note_merges(const Words& spellings, const std::vector<std::size_t>& chosen,
                 const std::string& name, Notes& notes) {
  std::size_t cells = 0;
  std::size_t example = 0;
  for (std::size_t spelling = chosen.size(); spelling-- > 0;) {
    if (chosen[spelling] == spelling) continue;
    cells += spellings.cells(spelling);
    example = spelling;
  }
  if (cells == 0) return;
  notes.push_back(fmt::format(
      "column {}: {} took a commoner spelling, such as {} for {}; --keep-case keeps them apart",
      in_quotes(name), counted(cells, "cell"), in_quotes(spellings[chosen[example]]),
      in_quotes(spellings[example])));
}

Field field_with(const std::string& name, const Words& categories) {
  Field field{name, ColumnType::categorical};
  field.categories.reserve(categories.size());
  for (std::size_t i = 0; i < categories.size(); ++i) field.categories.emplace_back(categories[i]);
  return field;
}

std::string matching_key(std::string_view text) {
  auto number = parse_number(text, decimal_point);
  if (!number) number = parse_number(text, decimal_comma);
  constexpr double exact_integers = 0x1p53;
  if (number && std::abs(*number) < exact_integers) return format_number(*number);
  const std::string key = loose_spelling(text);
  return key == "true" ? "1" : key == "false" ? "0" : key;
}

}  // namespace

Categorized find_categories(const Words& words, const std::string& name, const ReadOptions& options,
                            const MissingMarkers& missing, Notes& notes) {
  if (!options.missing) check_na_is_no_code(words, name, missing);
  Words spellings;
  std::vector<std::int32_t> codes(words.size(), -1);
  for_each_filled(words, missing, [&](std::size_t word, std::string_view text) {
    const std::string spelling = as_text(text);
    if (spelling.empty()) return;
    codes[word] = spellings.add(spelling, words.first_line(word), words.cells(word));
  });

  std::vector<std::int32_t> chosen(spellings.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  if (options.letter_case != LetterCase::keep) {
    const auto commonest = commonest_spellings(spellings, name, !options.letter_case);
    note_merges(spellings, commonest, name, notes);
    std::copy(commonest.begin(), commonest.end(), chosen.begin());
  }
  const Column sorted =
      Column::categories(field_with(name, spellings), std::move(chosen)).as_categorical();
  for (std::int32_t& code : codes) {
    if (code >= 0) code = static_cast<std::int32_t>(sorted[code]);
  }
  return {sorted.field(), std::move(codes)};
}

KnownCategories::KnownCategories(const Field& known, std::optional<LetterCase> letter_case)
    : known_(known), letter_case_(letter_case) {
  for (const std::string& category : known.categories) {
    exact_.emplace(composed(category), &category);
    if (letter_case == LetterCase::keep) continue;
    const auto [entry, is_new] = loose_.emplace(matching_key(category), &category);
    if (!is_new) entry->second = nullptr;
  }
}

const std::string* KnownCategories::find(const std::string& text, bool is_marker) const {
  if (const auto same = exact_.find(text); same != exact_.end()) return same->second;
  const auto like = is_marker ? loose_.end() : loose_.find(matching_key(text));
  if (like == loose_.end() || like->second == nullptr) return nullptr;
  return !letter_case_ && may_differ_in_meaning(text, *like->second) ? nullptr : like->second;
}

Categorized KnownCategories::respell(const Words& words, const MissingMarkers& missing) const {
  Words categories;
  std::vector<std::int32_t> codes(words.size(), -1);
  for (std::size_t word = 0; word < words.size(); ++word) {
    // Training may have had spaces round a category, or `NA` as one.
    const auto as_it_is = exact_.find(std::string(words[word]));
    const std::string text = as_text(words[word]);
    const bool is_marker = missing.has(text);
    const std::string* known = as_it_is != exact_.end() ? as_it_is->second : find(text, is_marker);
    if (known != nullptr || !is_marker)
      codes[word] = categories.add(known != nullptr ? *known : text, 0);
  }
  return {field_with(known_.name, categories), std::move(codes)};
}

}  // namespace weald
