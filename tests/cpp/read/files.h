// Temporary files, and tables spelled on one line so that tests can state them whole.
#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <string>

#include "base/text.h"
#include "weald/error.h"
#include "weald/read.h"

namespace weald {

class TempFile {
 public:
  explicit TempFile(const std::string& bytes) { std::ofstream(path_, std::ios::binary) << bytes; }
  ~TempFile() { std::filesystem::remove(path_); }
  TempFile(const TempFile&) = delete;
  TempFile& operator=(const TempFile&) = delete;

  operator const std::filesystem::path&() const { return path_; }

 private:
  static inline int made_ = 0;
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() /
      ("weald-read-" + std::to_string(getpid()) + "-" + std::to_string(++made_));
};

/// `x: 1 2.5 _ | y: <a> <b> <a>`, where `_` is missing and brackets hold a category.
inline std::string shown(const Table& table) {
  std::string text;
  for (const Column& column : table.columns()) {
    const Field& field = column.field();
    text += (text.empty() ? "" : " | ") + field.name + ":";
    for (const double cell : column.to_vector()) {
      text += ' ';
      if (std::isnan(cell)) {
        text += '_';
      } else if (field.is_categorical()) {
        text += "<" + field.categories[static_cast<std::size_t>(cell)] + ">";
      } else {
        text += field.type == ColumnType::date ? format_date(cell) : format_number(cell);
      }
    }
  }
  return text;
}

inline std::string read_shown(const std::string& bytes, const ReadOptions& options = {}) {
  return shown(read_table(TempFile(bytes), options));
}

/// The message of the error that `work` must throw.
template <class Work>
std::string complaint_of(Work work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

inline std::string refusal(const std::string& bytes, const ReadOptions& options = {}) {
  return complaint_of([&] { read_table(TempFile(bytes), options); });
}

template <class... Parts>
auto Mentions(const Parts&... parts) {
  return testing::AllOf(testing::HasSubstr(std::string(parts))...);
}

inline std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

}  // namespace weald
