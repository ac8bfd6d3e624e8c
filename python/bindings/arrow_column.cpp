#include "arrow_column.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <limits>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "weald/error.h"

namespace weald::python {
namespace {

constexpr double null_number = std::numeric_limits<double>::quiet_NaN();
constexpr std::int32_t null_code = -1;

/// Buffers need not be aligned.
template <class T>
T element(const void* buffer, std::size_t index) {
  T value;
  std::memcpy(&value, static_cast<const char*>(buffer) + index * sizeof(T), sizeof(T));
  return value;
}

bool bit(const void* bitmap, std::size_t index) {
  return ((element<std::uint8_t>(bitmap, index / 8) >> (index % 8)) & 1) != 0;
}

bool has_nulls(const ArrowArray& array) {
  return array.null_count != 0 && array.buffers[0] != nullptr;
}

std::size_t total_rows(std::span<const Chunk> chunks) {
  std::size_t rows = 0;
  for (const Chunk& chunk : chunks) rows += chunk.rows;
  return rows;
}

/// `cell(array, index)` for each valid cell, and `null` for the others.
template <class T, class Cell>
std::vector<T> gather_cells(std::span<const Chunk> chunks, T null, Cell cell) {
  std::vector<T> cells(total_rows(chunks));
  auto out = cells.begin();
  for (const Chunk& chunk : chunks) {
    const ArrowArray& array = *chunk.array;
    const bool masked = has_nulls(array);
    for (std::size_t index = chunk.first; index < chunk.first + chunk.rows; ++index) {
      *out++ = masked && !bit(array.buffers[0], index) ? null : cell(array, index);
    }
  }
  return cells;
}

template <class Stored>
std::vector<double> gather_numbers(std::span<const Chunk> chunks, double divisor = 1) {
  return gather_cells(chunks, null_number, [=](const ArrowArray& array, std::size_t index) {
    return static_cast<double>(element<Stored>(array.buffers[1], index)) / divisor;
  });
}

/// The unit is s, m, u or n.
double ticks_per_second(char unit) {
  return std::pow(1000.0, static_cast<double>(std::string_view("smun").find(unit)));
}

/// The format is `d:PRECISION,SCALE` with `,BITS` unless they are 128.
std::optional<std::vector<double>> gather_decimals(std::string_view format,
                                                   std::span<const Chunk> chunks) {
  const std::string rest(format.substr(format.find(',') + 1));
  const double divisor = std::pow(10.0, std::stoi(rest));
  if (rest.ends_with(",32")) return gather_numbers<std::int32_t>(chunks, divisor);
  if (rest.ends_with(",64")) return gather_numbers<std::int64_t>(chunks, divisor);
  if (rest.ends_with(",256")) return std::nullopt;
  return gather_numbers<__int128>(chunks, divisor);
}

/// Dates, times of day and durations are all read in seconds.
std::optional<std::vector<double>> gather_seconds(std::string_view format,
                                                  std::span<const Chunk> chunks) {
  if (format.starts_with("ti")) return std::nullopt;  // Months have no fixed length.
  if (format == "tdD") {
    std::vector<double> days = gather_numbers<std::int32_t>(chunks);
    for (double& day : days) day *= 86400;
    return days;
  }
  const double divisor = ticks_per_second(format.at(2));
  return format == "tts" || format == "ttm" ? gather_numbers<std::int32_t>(chunks, divisor)
                                            : gather_numbers<std::int64_t>(chunks, divisor);
}

/// Nothing if the format is not of a kind of number.
std::optional<std::vector<double>> numbers_in(std::string_view format,
                                              std::span<const Chunk> chunks) {
  switch (format.front()) {
    case 'n': return std::vector(total_rows(chunks), null_number);
    case 'c': return gather_numbers<std::int8_t>(chunks);
    case 'C': return gather_numbers<std::uint8_t>(chunks);
    case 's': return gather_numbers<std::int16_t>(chunks);
    case 'S': return gather_numbers<std::uint16_t>(chunks);
    case 'i': return gather_numbers<std::int32_t>(chunks);
    case 'I': return gather_numbers<std::uint32_t>(chunks);
    case 'l': return gather_numbers<std::int64_t>(chunks);
    case 'L': return gather_numbers<std::uint64_t>(chunks);
    case 'e': return gather_numbers<_Float16>(chunks);
    case 'f': return gather_numbers<float>(chunks);
    case 'g': return gather_numbers<double>(chunks);
    case 'd': return gather_decimals(format, chunks);
    case 't': return gather_seconds(format, chunks);
    default: return std::nullopt;
  }
}

template <class Float>
Column float_column(Field field, std::span<const Chunk> chunks) {
  if (chunks.size() == 1 && !has_nulls(*chunks[0].array)) {
    const void* buffer = chunks[0].array->buffers[1];
    if (reinterpret_cast<std::uintptr_t>(buffer) % alignof(Float) == 0) {
      return Column::view(std::move(field), static_cast<const Float*>(buffer) + chunks[0].first,
                          chunks[0].rows, 1, chunks[0].owner);
    }
  }
  const auto cells = std::make_shared<const std::vector<Float>>(gather_cells(
      chunks, static_cast<Float>(null_number), [](const ArrowArray& array, std::size_t index) {
        return element<Float>(array.buffers[1], index);
      }));
  return Column::view(std::move(field), cells->data(), cells->size(), 1, cells);
}

/// Numbers the distinct spellings as they come. As in a file, empty text is a missing cell.
class Spellings {
 public:
  std::int32_t code_of(std::string_view text) {
    if (text.empty()) return null_code;
    if (const auto found = codes_.find(text); found != codes_.end()) return found->second;
    const auto code = static_cast<std::int32_t>(spellings_.size());
    return codes_[spellings_.emplace_back(text)] = code;
  }
  Field field(const std::string& name, LabelKind kind) const {
    return {name, ColumnType::categorical, {spellings_.begin(), spellings_.end()}, kind};
  }

 private:
  std::deque<std::string> spellings_;  // Never moves its strings, which the keys view.
  std::unordered_map<std::string_view, std::int32_t> codes_;
};

template <class Offset>
std::string_view text_by_offsets(const ArrowArray& array, std::size_t index) {
  const auto* characters = static_cast<const char*>(array.buffers[2]);
  return {characters + element<Offset>(array.buffers[1], index),
          characters + element<Offset>(array.buffers[1], index + 1)};
}

/// A view is four 32-bit words: the length, then short text itself, or else a prefix, the index of
/// a data buffer and an offset in it.
std::string_view text_by_view(const ArrowArray& array, std::size_t index) {
  constexpr std::size_t longest_inline = 12;
  const char* view = static_cast<const char*>(array.buffers[1]) + index * 16;
  const std::size_t length = element<std::uint32_t>(view, 0);
  if (length <= longest_inline) return {view + 4, length};
  const auto* buffer = static_cast<const char*>(array.buffers[2 + element<std::uint32_t>(view, 2)]);
  return {buffer + element<std::uint32_t>(view, 3), length};
}

template <std::string_view (*text_at)(const ArrowArray&, std::size_t)>
Column text_column(const std::string& name, std::span<const Chunk> chunks) {
  Spellings spellings;
  auto codes = gather_cells(chunks, null_code, [&](const ArrowArray& array, std::size_t index) {
    return spellings.code_of(text_at(array, index));
  });
  return Column::categories(spellings.field(name, LabelKind::text), std::move(codes));
}

Column boolean_column(const std::string& name, std::span<const Chunk> chunks) {
  return Column::categories(
      {name, ColumnType::categorical, {"false", "true"}, LabelKind::boolean},
      gather_cells(chunks, null_code, [](const ArrowArray& array, auto index) {
        return bit(array.buffers[1], index) ? 1 : 0;
      }));
}

Column plain_column(std::string_view format, const std::string& name,
                    std::span<const Chunk> chunks) {
  if (format == "f") return float_column<float>({name}, chunks);
  if (format == "g") return float_column<double>({name}, chunks);
  if (format == "b") return boolean_column(name, chunks);
  if (format == "u") return text_column<text_by_offsets<std::int32_t>>(name, chunks);
  if (format == "U") return text_column<text_by_offsets<std::int64_t>>(name, chunks);
  if (format == "vu") return text_column<text_by_view>(name, chunks);
  auto numbers = numbers_in(format, chunks);
  if (!numbers) {
    throw DataError("column '" + name + "' has the Arrow format '" + std::string(format) +
                    "'; drop it, or cast it to numbers, text, booleans or dates");
  }
  const bool is_date = format.starts_with("td") || format.starts_with("ts");
  return Column::numbers({name, is_date ? ColumnType::date : ColumnType::numeric},
                         std::move(*numbers));
}

/// Each chunk has a dictionary of its own. One of dates gives dates; any other gives categories.
Column dictionary_column(const ArrowSchema& type, const std::string& name,
                         std::span<const Chunk> chunks) {
  std::vector<Chunk> dictionaries;
  for (const Chunk& chunk : chunks) {
    const ArrowArray* dictionary = chunk.array->dictionary;
    dictionaries.push_back({dictionary, static_cast<std::size_t>(dictionary->offset),
                            static_cast<std::size_t>(dictionary->length), chunk.owner});
  }
  Column entries = plain_column(type.dictionary->format, name, dictionaries);
  if (entries.field().type == ColumnType::numeric) entries = entries.as_categorical();
  const std::vector<double> entry_cells = entries.to_vector();

  std::vector<double> cells = plain_column(type.format, name, chunks).to_vector();
  auto cell = cells.begin();
  std::size_t first_entry = 0;
  for (std::size_t chunk = 0; chunk < chunks.size(); ++chunk) {
    for (std::size_t row = 0; row < chunks[chunk].rows; ++row, ++cell) {
      if (std::isnan(*cell)) continue;
      if (*cell < 0 || *cell >= static_cast<double>(dictionaries[chunk].rows)) {
        throw DataError("column '" + name + "' has an index that is outside its dictionary");
      }
      *cell = entry_cells[first_entry + static_cast<std::size_t>(*cell)];
    }
    first_entry += dictionaries[chunk].rows;
  }
  if (!entries.field().is_categorical()) return Column::numbers(entries.field(), std::move(cells));
  std::vector<std::int32_t> codes(cells.size());
  std::transform(cells.begin(), cells.end(), codes.begin(), [](double code) {
    return std::isnan(code) ? null_code : static_cast<std::int32_t>(code);
  });
  return Column::categories(entries.field(), std::move(codes));
}

}  // namespace

Column arrow_column(const ArrowSchema& type, const std::string& name,
                    std::span<const Chunk> chunks) {
  return type.dictionary != nullptr ? dictionary_column(type, name, chunks)
                                    : plain_column(type.format, name, chunks);
}

}  // namespace weald::python
