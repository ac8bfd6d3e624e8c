// CSV output: UTF-8, commas and LF.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace weald {

struct WriteOptions {
  /// Unless this is set, text that a spreadsheet would run as a formula gets a leading apostrophe,
  /// which weald's reader takes off again.
  bool raw = false;
};

/// Builds CSV text in memory. To stream, `take` it after each batch of rows.
class CsvWriter {
 public:
  explicit CsvWriter(WriteOptions options = {}) : options_(options) {}

  void cell(std::string_view text);
  /// In its shortest exact spelling. NaN is an empty cell.
  void cell(double number);
  void cells(std::span<const std::string_view> texts);
  void cells(std::span<const std::string> texts);
  void end_row();

  /// The text written since the last call.
  std::string take() { return std::exchange(text_, {}); }

 private:
  void separate();

  WriteOptions options_;
  std::string text_;
  std::size_t cells_in_row_ = 0;
  bool row_is_blank_ = true;
};

}  // namespace weald
