// Limits on input, far above real use. docs/files.md lists them.
#pragma once

#include <cstddef>

namespace weald::limits {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;

inline constexpr std::size_t columns = 1'000'000;
inline constexpr std::size_t classes = 10'000;
inline constexpr std::size_t categories = 16'000'000;
inline constexpr std::size_t cell_bytes = 16 * mebibyte;
inline constexpr std::size_t row_bytes = 64 * mebibyte;
/// Of a workbook's parts that are held whole, such as its shared strings.
inline constexpr std::size_t part_bytes = 512 * mebibyte;

/// A file may unpack to `free_bytes`, and spell `free_cells`, however small it is. Beyond that each
/// of its bytes pays for `expansion` more. Real tables pack about 5 to 1, and bombs 1,000 to 1.
inline constexpr std::size_t free_bytes = 32 * mebibyte;
inline constexpr std::size_t free_cells = 16'000'000;
inline constexpr std::size_t expansion = 200;

}  // namespace weald::limits
