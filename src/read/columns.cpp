#include "read/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>
#include <set>
#include <utility>

#include "base/numbers.h"
#include "base/text.h"
#include "read/categories.h"
#include "read/in_order.h"
#include "read/number_buffer.h"
#include "table/limits.h"
#include "weald/error.h"

namespace weald {
namespace {

/// A target with more different numbers than this among the first rows is no list of classes.
constexpr std::size_t most_sampled_classes = 50;
/// A column with more is worth all of the threads.
constexpr std::size_t many_words = 50'000;

Words words_of(std::span<const HeadRow> rows, std::size_t column) {
  Words words;
  for (const HeadRow& row : rows) words.add(row[column], row.line);
  return words;
}

/// ARFF states its own missing value, notation and categories.
ReadOptions options_under(std::span<const Declared> declared, ReadOptions options,
                          bool has_schema) {
  if (declared.empty()) return options;
  if (!options.missing) options.missing.emplace();
  options.missing->emplace_back("?");
  if (!options.decimal) options.decimal = '.';
  if (!options.letter_case && !has_schema) options.letter_case = LetterCase::keep;
  return options;
}

void check_declared(const Words& words, const Declared& declared, const MissingMarkers& missing) {
  const std::vector<std::string>& listed = declared.field.categories;
  const std::set<std::string> allowed(listed.begin(), listed.end());
  for_each_filled(words, missing, [&](std::size_t word, std::string_view text) {
    if (allowed.contains(as_text(text))) return;
    throw DataError(fmt::format("{}: {} is not among the values that its @attribute line lists: {}",
                                place_of(words, word, declared.field.name), in_quotes(text),
                                quoted_list(listed)));
  });
}

std::map<double, std::string> spellings_of(const Words& words, const std::vector<double>& values) {
  std::map<double, std::size_t> commonest;
  for (std::size_t word = 0; word < words.size(); ++word) {
    if (std::isnan(values[word])) continue;
    std::size_t& best = commonest.emplace(values[word], word).first->second;
    if (words.cells(word) > words.cells(best)) best = word;
  }
  std::map<double, std::string> spellings;
  for (const auto& [value, word] : commonest) spellings.emplace(value, as_text(words[word]));
  return spellings;
}

void note_numbers_among_words(const TypeVerdict& verdict, const std::string& name, Notes& notes) {
  const auto [type, numbers, others] = verdict;
  if (numbers == 0 || numbers * 4 < others) return;
  notes.push_back(
      fmt::format("column {} is read as categories, though {} of its {} cells look like numbers or "
                  "dates; --categorical confirms it",
                  in_quotes(name), numbers, numbers + others));
}

std::string spelling_of(const CellRule& rule) {
  if (!rule.has_mattered) return "";
  if (rule.type == ColumnType::date)
    return rule.convention == day_first ? "day first" : "month first";
  return rule.convention == decimal_comma ? "decimal comma" : "";
}

}  // namespace

struct ColumnReader::Builder {
  WantedColumn wanted{};
  const Declared* declared = nullptr;
  std::unique_ptr<KnownCategories> known_categories;
  ColumnType type = ColumnType::categorical;
  CellRule rule;
  bool gathers_words = true;
  std::atomic<bool> broke_rule = false;

  NumberBuffer numbers;
  TextCells text;
  Words words;
  std::vector<std::int32_t> codes;  ///< Each row's word.
  std::size_t missing = 0;
  double least = infinity;
  double greatest = -infinity;
  Notes notes;

  void summarize(std::span<const double> cells) {
    std::size_t blanks = 0;
    auto [low, high] = std::pair(least, greatest);
    for (const double cell : cells) {
      blanks += std::isnan(cell);
      low = std::min(low, cell);
      high = std::max(high, cell);
    }
    missing += blanks;
    least = low;
    greatest = high;
  }

  void check_word_count(std::size_t count) const {
    if (count <= limits::categories) return;
    throw DataError(
        fmt::format("column {} has over {} different texts, which is the limit. Leave "
                    "it out with --ignore",
                    in_quotes(wanted.name), limits::categories));
  }
};

ColumnReader::ColumnReader(std::vector<WantedColumn> wanted, const Feed& feed,
                           const ReadOptions& options, const ReadReport& report, Team& team)
    : options_(
          options_under(feed.declared(), options, !wanted.empty() && wanted[0].known != nullptr)),
      team_(team),
      values_(options_, report.separator),
      builders_(wanted.size()) {
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    Builder& builder = builders_[i];
    builder.wanted = std::move(wanted[i]);
    if (!feed.declared().empty()) {
      builder.declared = &feed.declared()[builder.wanted.index];
      if (!builder.wanted.type) builder.wanted.type = builder.declared->field.type;
    }
    if (const Field* known = builder.wanted.known; known != nullptr && known->is_categorical()) {
      builder.known_categories = std::make_unique<KnownCategories>(*known, options_.letter_case);
    }
  }
  make_rules(feed);
}

ColumnReader::~ColumnReader() = default;

void ColumnReader::make_rules(const Feed& feed) {
  const std::vector<HeadRow> sample = feed.sample();
  std::vector<std::optional<ColumnType>> types(feed.layout().width());
  for (const Builder& builder : builders_) types[builder.wanted.index] = builder.wanted.type;
  // Columns that are not wanted show the file's conventions too.
  for (std::size_t column = 0; column < types.size(); ++column) {
    team_.checkpoint();
    if (types[column] == ColumnType::categorical) continue;
    const Words words = words_of(sample, column);
    const ColumnType type = types[column] ? *types[column] : values_.type_of(words, team_).type;
    if (type != ColumnType::categorical) values_.learn_from(words, type);
    types[column] = type;
  }
  team_.for_each(builders_.size(), [&](std::size_t i, std::size_t /*worker*/) {
    Builder& builder = builders_[i];
    builder.type = types[builder.wanted.index].value_or(ColumnType::categorical);
    if (builder.type == ColumnType::categorical) return;
    const Words words = words_of(sample, builder.wanted.index);
    builder.rule = values_.rule_for(words, builder.type);
    builder.rule.takes_padded = builder.wanted.type.has_value();
    if (builder.declared != nullptr && builder.declared->date_order) {
      builder.rule.convention = builder.declared->date_order == DateOrder::day_first ? 0 : 1;
      builder.rule.is_sure = true;
    }
    builder.gathers_words = builder.wanted.as_classes ||
                            (builder.wanted.is_target && words.size() <= most_sampled_classes);
    double value = 0;
    for (std::size_t word = 0; word < words.size(); ++word) {
      builder.gathers_words |= !values_.read(words[word], builder.rule, value);
    }
  });
}

void ColumnReader::reserve(std::size_t rows) {
  for (Builder& builder : builders_) {
    builder.gathers_words ? builder.text.reserve(rows) : builder.numbers.make_room(rows);
  }
}

void ColumnReader::convert(const Block& block, std::size_t first_row, Builder& builder) const {
  if (builder.broke_rule) return;
  const CellRule rule = builder.rule;
  const std::string_view* cells = block.cells.data();
  const std::size_t column = builder.wanted.index;
  double* out = builder.numbers.data() + first_row;
  for (const Row& row : block.rows) {
    if (values_.read(cells[row.first + column], rule, *out++)) continue;
    builder.broke_rule = true;
    return;
  }
}

void ColumnReader::gather_round(std::span<const Block> blocks, std::span<RowRun> runs,
                                std::span<Builder* const> builders) {
  std::vector<std::atomic<bool>> is_claimed(blocks.size());
  const auto gather_block = [&](std::size_t index, std::size_t worker) {
    if (is_claimed[index].exchange(true)) return;
    runs[index].worker = worker;
    for (Builder* builder : builders) {
      if (builder->gathers_words) {
        builder->text.add(blocks[index], builder->wanted.index, runs[index]);
      } else {
        convert(blocks[index], runs[index].first, *builder);
      }
    }
  };
  // Fetching a block from another core's cache costs a third as much as converting it, so each
  // worker takes the blocks that it split before it helps with the rest.
  team_.for_each(std::min(blocks.size(), team_.size()), [&](std::size_t, std::size_t worker) {
    for (std::size_t index = blocks.size(); index-- > 0;) {
      if (blocks[index].worker == worker) gather_block(index, worker);
    }
    for (std::size_t index = 0; index < blocks.size(); ++index) gather_block(index, worker);
  });
}

std::size_t ColumnReader::gather(const Pass& pass, const std::vector<Builder*>& builders) {
  std::vector<RowRun> runs;
  std::size_t rows = 0;
  pass([&](std::span<const Block> blocks) {
    for (const Block& block : blocks) {
      runs.push_back({rows, block.rows.size(), 0});
      rows += block.rows.size();
    }
    for (Builder* builder : builders) {
      builder->check_word_count(builder->text.fewest_words());
      builder->gathers_words ? builder->text.make_room(rows, team_.size())
                             : builder->numbers.make_room(rows);
    }
    gather_round(blocks, std::span(runs).last(blocks.size()), builders);
  });
  const auto merge = [&](std::size_t i, std::size_t /*worker*/) {
    Builder& builder = *builders[i];
    if (builder.gathers_words) builder.words = builder.text.merge(runs, builder.codes, team_);
    builder.check_word_count(builder.words.size());
  };
  for_each_in_order(team_, builders.size(), merge,
                    [&](std::size_t i) { return builders[i]->text.fewest_words() > many_words; });
  return rows;
}

void ColumnReader::settle_type(Builder& builder) const {
  if (!builder.gathers_words || builder.wanted.type) return;
  const TypeVerdict verdict = values_.type_of(builder.words, team_, builder.wanted.as_classes);
  builder.type = verdict.type;
  if (builder.type == ColumnType::categorical && !builder.wanted.as_classes) {
    note_numbers_among_words(verdict, builder.wanted.name, builder.notes);
  }
}

Column ColumnReader::finish_categories(Builder& builder) const {
  const MissingMarkers& missing = values_.missing();
  if (builder.declared != nullptr && builder.declared->lists_categories) {
    check_declared(builder.words, *builder.declared, missing);
  }
  Categorized found = builder.known_categories
                          ? builder.known_categories->respell(builder.words, missing)
                          : find_categories(builder.words, builder.wanted.name, options_, missing,
                                            builder.notes, team_);
  for (std::int32_t& code : builder.codes) code = found.code_of_word[code];
  for (std::size_t word = 0; word < builder.words.size(); ++word) {
    if (found.code_of_word[word] < 0) builder.missing += builder.words.cells(word);
  }
  return Column::categories(std::move(found.field), std::exchange(builder.codes, {}));
}

Column ColumnReader::finish_values(Builder& builder, std::size_t rows) {
  builder.numbers.make_room(rows);
  double* const numbers = builder.numbers.data();
  if (builder.gathers_words) {
    // Rows that have been handed out bind those that follow.
    const bool is_bound =
        has_read_ || (builder.declared != nullptr && builder.declared->date_order);
    if (!is_bound) builder.rule = {.type = builder.type};
    const std::vector<double> values = values_.read_all(
        builder.words, builder.wanted.name, builder.rule, builder.wanted.type.has_value());
    builder.rule.takes_padded = true;
    std::transform(builder.codes.begin(), builder.codes.end(), numbers,
                   [&](std::int32_t word) { return values[word]; });
    builder.codes = std::vector<std::int32_t>();
    if (builder.wanted.is_target && builder.words.size() <= 2 * limits::classes) {
      target_spellings_ = spellings_of(builder.words, values);
    }
    builder.gathers_words = false;
  }
  builder.summarize({numbers, rows});
  return builder.numbers.release({builder.wanted.name, builder.type}, rows);
}

Column ColumnReader::finish(Builder& builder, std::size_t rows) {
  Column column = builder.type == ColumnType::categorical ? finish_categories(builder)
                                                          : finish_values(builder, rows);
  builder.words = {};
  return column;
}

std::vector<Column> ColumnReader::read(const Pass& pass, ReadReport& report) {
  std::vector<Builder*> chosen;
  for (Builder& builder : builders_) chosen.push_back(&builder);
  const std::size_t rows = gather(pass, chosen);
  std::erase_if(chosen, [](Builder* builder) { return !builder->broke_rule.exchange(false); });
  for (Builder* builder : chosen) builder->gathers_words = true;
  if (!chosen.empty() && gather(pass, chosen) != rows) {
    throw DataError("the file changed while it was being read");
  }

  const auto is_large = [&](std::size_t i) { return builders_[i].words.size() > many_words; };
  for_each_in_order(
      team_, builders_.size(), [&](std::size_t i, std::size_t) { settle_type(builders_[i]); },
      is_large);
  for (const Builder& builder : builders_) {
    const bool may_show = builder.gathers_words && builder.type != ColumnType::categorical;
    if (may_show) values_.learn_from(builder.words, builder.type);
  }
  std::vector<std::optional<Column>> finished(builders_.size());
  for_each_in_order(
      team_, builders_.size(),
      [&](std::size_t i, std::size_t) { finished[i] = finish(builders_[i], rows); }, is_large);
  has_read_ = true;

  report.rows += rows;
  report.columns.clear();
  std::vector<Column> columns;
  for (Builder& builder : builders_) {
    columns.push_back(finished[columns.size()].value());
    const Field& field = columns.back().field();
    const Field& listed = builder.wanted.known != nullptr ? *builder.wanted.known : field;
    report.columns.push_back({field.name, field.type, builder.missing, listed.categories.size(),
                              builder.least, builder.greatest,
                              field.is_categorical() ? "" : spelling_of(builder.rule)});
    for (std::string& note : std::exchange(builder.notes, {}))
      report.notes.push_back(std::move(note));
  }
  return columns;
}

}  // namespace weald
