// Rows of text cells to typed columns.
//
// The first rows give each column a rule. Numbers and dates are then converted where they stand,
// block by block. Text is gathered as words and judged at the end, and so is any column that breaks
// its rule, in a second pass. The rule only saves time: judging the words gives the same column.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/team.h"
#include "read/feed.h"
#include "read/text_cells.h"
#include "read/values.h"

namespace weald {

struct WantedColumn {
  std::size_t index;  ///< In the file.
  std::string name;
  std::optional<ColumnType> type{};  ///< If the user or the model has settled it.
  const Field* known = nullptr;      ///< The model's description of it.
  bool is_target = false;
  bool as_classes = false;
};

class ColumnReader {
 public:
  using Visit = std::function<void(std::span<const Block>)>;
  /// Shows the same rows, a round at a time, each time it is called.
  using Pass = std::function<void(const Visit&)>;

  ColumnReader(std::vector<WantedColumn> wanted, const Feed& feed, const ReadOptions& options,
               const ReadReport& report, Team& team);
  ~ColumnReader();

  void reserve(std::size_t rows);
  /// Adds to the report's rows, columns and notes. May be called again, on later rows.
  std::vector<Column> read(const Pass& pass, ReadReport& report);

  /// The commonest spelling of each number in the target, if it may hold classes.
  const std::map<double, std::string>& target_spellings() const { return target_spellings_; }

 private:
  struct Builder;

  void make_rules(const Feed& feed);
  std::size_t gather(const Pass& pass, const std::vector<Builder*>& builders);
  void gather_round(std::span<const Block> blocks, std::span<RowRun> runs,
                    std::span<Builder* const> builders);
  void convert(const Block& block, std::size_t first_row, Builder& builder) const;
  void settle_type(Builder& builder) const;
  Column finish(Builder& builder, std::size_t rows);
  Column finish_categories(Builder& builder) const;
  Column finish_values(Builder& builder, std::size_t rows);

  ReadOptions options_;
  Team& team_;
  ValueReader values_;
  std::vector<Builder> builders_;
  std::map<double, std::string> target_spellings_;
  bool has_read_ = false;
};

}  // namespace weald
