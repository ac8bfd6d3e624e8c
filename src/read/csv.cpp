// CSV files: which separator they use, and their rows.
#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "base/text_dates.h"
#include "read/cells.h"
#include "read/csv_cells.h"
#include "read/rows.h"
#include "read/stray_quotes.h"
#include "weald/error.h"

namespace weald {
namespace {

/// From 0 up: how much the text looks like a table when split at `separator`.
double regularity(std::string_view text, char separator) {
  Block block;
  block.text = text;
  try {
    split_csv(block, separator);
  } catch (const DataError&) {  // NOLINT(bugprone-empty-catch): the rows before it still tell.
  }
  std::erase_if(block.rows, [&](const Row& row) {
    const std::string_view first = trimmed(block.cells_of(row).front());
    return row.count == 1 && (first.empty() || first.starts_with('#'));
  });
  std::map<std::size_t, std::size_t> rows_of_width;
  std::size_t divided = 0;
  for (const Row& row : block.rows) {
    if (row.count == 1) continue;
    ++rows_of_width[row.count];
    ++divided;
  }
  if (divided == 0) return 0;
  const auto [width, rows] = *std::max_element(rows_of_width.rbegin(), rows_of_width.rend(),
                                               [](auto a, auto b) { return a.second < b.second; });
  // A header settles it where decimal commas happen to divide every row alike.
  const Cells first =
      block.cells_of(*std::find_if(block.rows.begin(), block.rows.end(),
                                   [w = width](const Row& row) { return row.count == w; }));
  const bool has_header = std::none_of(first.begin(), first.end(), [](std::string_view cell) {
    return !cell.empty() && is_digit(cell[0]);
  });
  const bool is_one_column = divided * 2 < block.rows.size() && block.rows.back().count == 1 &&
                             block.rows.front().count == 1;
  if (is_one_column) return 0;
  return static_cast<double>(rows) / static_cast<double>(block.rows.size()) +
         (has_header ? 0.25 : 0);
}

char find_separator(TextWindow& text) {
  constexpr std::size_t sample_bytes = std::size_t{1} << 15;
  std::string_view sample = text.peek(sample_bytes);
  const std::size_t last_end = sample.find_last_of("\r\n");
  if (sample.size() == sample_bytes) sample = sample.substr(0, last_end);
  char best = ',';
  double highest = 0;
  // A tie goes to the earlier, since commas are the likeliest to stand inside cells.
  for (const char separator : {'\t', ';', '|', ','}) {
    const double score = regularity(sample, separator);
    if (score <= highest) continue;
    highest = score;
    best = separator;
  }
  return best;
}

/// Excel's `sep=;`
std::optional<char> stated_separator(std::string_view head) {
  head = head.substr(0, head.find_first_of("\r\n"));
  if (head.starts_with('"') && head.ends_with('"')) head = head.substr(1, head.size() - 2);
  if (head.size() < 5 || fold_case(head.substr(0, 4)) != "sep=") return std::nullopt;
  const bool is_alone = head.find_first_not_of(head[4], 4) == std::string_view::npos;
  return is_alone ? std::optional(head[4]) : std::nullopt;
}

bool can_separate(char letter) {
  return letter > 0 && letter < '\x7f' && letter != '"' && letter != '\n' && letter != '\r';
}

class CsvSource final : public RowSource {
 public:
  CsvSource(TextWindow text, const ReadOptions& options)
      : text_(std::move(text)),
        encoding_(options.encoding),
        trusts_quotes_(options.multiline_cells) {
    if (options.separator && !can_separate(*options.separator)) {
      throw OptionError("separator", "must be an ASCII character, and not a quote or a line end");
    }
    auto stated = stated_separator(text_.peek(256));
    if (stated && !can_separate(*stated)) stated.reset();
    const std::size_t skipped =
        std::max<std::size_t>(options.skip_rows.value_or(0), stated ? 1 : 0);
    while (line_ <= skipped && !text_.take(first_line_length, line_).empty()) ++line_;
    if (options.separator) stated = options.separator;
    separator_ = stated ? *stated : find_separator(text_);
  }

  char separator() const { return separator_; }

  bool cut(Block& block) override {
    block.text =
        text_.take([&](std::string_view text) { return whole_csv_rows(text, separator_); }, line_);
    block.first_line = line_;
    line_ += count_line_ends(block.text);
    return !block.text.empty();
  }

  void split(Block& block) const override {
    check_encoding(block.text, block.first_line, encoding_);
    split_csv(block, separator_);
    if (!trusts_quotes_) check_no_rows_in_cells(block, separator_);
  }

 private:
  TextWindow text_;
  std::string encoding_;
  bool trusts_quotes_;
  char separator_ = ',';
  std::size_t line_ = 1;
};

}  // namespace

std::unique_ptr<RowSource> open_csv(TextWindow text, const ReadOptions& options,
                                    ReadReport& report) {
  auto source = std::make_unique<CsvSource>(std::move(text), options);
  report.separator = source->separator();
  return source;
}

}  // namespace weald
