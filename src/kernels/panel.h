// A *panel* holds the codes of a few columns, row after row.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace weald::kernels {

/// A cell's rank in its column, in 16 bits.
using Code = std::uint16_t;

/// So many columns can be the bits of a word, and a row of them is a cache line or two.
inline constexpr std::size_t panel_width = 64;

template <class T>
struct alignas(64) ByColumn : std::array<T, panel_width> {};

using PanelColumns = std::span<const std::uint32_t>;

/// A node's rows in a panel. The last may be read as if it had `panel_width` columns.
struct PanelRows {
  const std::uint8_t* cells = nullptr;
  std::size_t row_bytes = 0;
  bool one_byte = false;               ///< For each code.
  const std::uint32_t* ids = nullptr;  ///< Null if the panel holds just the node's rows, in order.
  std::uint64_t wanted = 0;  ///< A bit for each column. No result for another may be read.

  const std::uint8_t* at(std::size_t row) const {
    return cells + (ids != nullptr ? ids[row] : row) * row_bytes;
  }
  Code code(std::size_t row, std::size_t column) const {
    return one_byte ? at(row)[column] : reinterpret_cast<const Code*>(at(row))[column];
  }
};

struct PanelRanges {
  ByColumn<Code> lows, highs;
};

/// The left side of a column runs from `first` up to, but not including, `end`. If `first` is the
/// higher, it wraps round.
struct GivenCuts {
  ByColumn<Code> first, end;
};

}  // namespace weald::kernels
