// Reading a CodedTable.
#include <algorithm>
#include <array>
#include <bit>

#include "base/prefetch.h"
#include "table/coded_table.h"

namespace weald {
namespace {

// The first features bring a stretch of rows into the cache, and the others find them there.
constexpr std::size_t fetched_rows = rows_ahead;
// Columns whose rows are as far apart share the work of finding a row.
constexpr std::size_t most_gathered = 4;

/// Given `later`, as many rows from there on are prefetched.
template <class Cell, std::size_t count>
void gather(const std::uint8_t* const* columns, std::size_t row_bytes, RowIds rows,
            const std::uint32_t* later, const CodedTable::Grid& grid) {
  std::array<const std::uint8_t*, count> cells;
  std::copy_n(columns, count, cells.begin());
  auto [codes, feature_stride, row_stride] = grid;
  for (const std::uint32_t row : rows) {
    if (later != nullptr) {
      for (const std::uint8_t* column : cells) prefetch_far(column + *later * row_bytes);
      ++later;
    }
    for (std::size_t i = 0; i < count; ++i) {
      codes[i * feature_stride] = *reinterpret_cast<const Cell*>(cells[i] + row * row_bytes);
    }
    codes += row_stride;
  }
}

template <class Cell>
constexpr std::array gatherers = {gather<Cell, 1>, gather<Cell, 2>, gather<Cell, 3>,
                                  gather<Cell, 4>};

}  // namespace

void CodedTable::fetch(std::span<const std::uint32_t> features, RowIds rows, Grid grid,
                       std::vector<std::uint32_t>& scratch) const {
  const bool is_cached = rows.size() * row_bytes_ <= cached_bytes;
  for (std::size_t first = 0; first < rows.size(); first += fetched_rows) {
    const RowIds stretch = rows.subspan(first, std::min(fetched_rows, rows.size() - first));
    const std::uint32_t* later =
        is_cached ? nullptr : &rows[std::min(first + fetched_rows, rows.size() - stretch.size())];
    for (std::size_t i = 0, count = 0; i < features.size(); i += count) {
      const DenseColumn& lead = dense_[features[i]];
      std::array<const std::uint8_t*, most_gathered> columns;
      for (count = 0; count < std::min(most_gathered, features.size() - i); ++count) {
        const DenseColumn& column = dense_[features[i + count]];
        if (column.row_bytes != lead.row_bytes || column.one_byte != lead.one_byte) break;
        columns[count] = column.codes;
      }
      if (lead.codes == nullptr) continue;
      const auto& by_count = lead.one_byte ? gatherers<std::uint8_t> : gatherers<Code>;
      by_count[count - 1](columns.data(), lead.row_bytes, stretch, later, grid.from(i, first));
      if (row_bytes_ <= cache_line) later = nullptr;
    }
  }
  if (!is_sparse()) return;

  scratch.resize(this->rows());
  for (std::uint32_t place = 0; place < rows.size(); ++place) scratch[rows[place]] = place;
  for (std::size_t i = 0; i < features.size(); ++i) {
    if (dense_[features[i]].codes != nullptr) continue;
    fetch_sparse(features[i], rows, grid.from(i, 0), scratch);
  }
}

/// `places` gives each of `rows` its index there, and holds anything for other rows.
void CodedTable::fetch_sparse(std::size_t feature, RowIds rows, Grid grid,
                              const std::vector<std::uint32_t>& places) const {
  const auto stored = source_[feature].stored_rows();
  const int shift = levels_[feature].shift();
  const auto set = [&](std::size_t place, std::uint32_t rank) {
    grid.codes[place * grid.row_stride] = static_cast<Code>(rank >> shift);
  };
  if (2 * rows.size() * std::bit_width(stored.size()) < stored.size()) {
    for (std::size_t i = 0; i < rows.size(); ++i) set(i, sparse_rank(feature, rows[i]));
    return;
  }
  const std::vector<std::uint32_t>& ranks = sparse_[feature].ranks;
  for (std::size_t i = 0; i < rows.size(); ++i) set(i, ranks.back());
  for (std::size_t entry = 0; entry < stored.size(); ++entry) {
    const auto row = static_cast<std::uint32_t>(stored[entry]);
    const std::uint32_t place = places[row];
    if (rows[std::min<std::size_t>(place, rows.size() - 1)] == row) set(place, ranks[entry]);
  }
}

std::uint32_t CodedTable::sparse_rank(std::size_t feature, std::uint32_t row) const {
  const auto stored = source_[feature].stored_rows();
  const auto entry = std::lower_bound(stored.begin(), stored.end(), static_cast<std::int32_t>(row));
  const std::vector<std::uint32_t>& ranks = sparse_[feature].ranks;
  const bool is_stored = entry != stored.end() && *entry == static_cast<std::int32_t>(row);
  return is_stored ? ranks[entry - stored.begin()] : ranks.back();
}

void CodedTable::fetch_ranks(std::size_t feature, RowIds rows, const Code* codes,
                             std::uint32_t* ranks) const {
  const int shift = levels_[feature].shift();
  if (shift > 0 && dense_[feature].codes == nullptr) {
    for (std::size_t i = 0; i < rows.size(); ++i) ranks[i] = sparse_rank(feature, rows[i]);
    return;
  }
  for (std::size_t i = 0; i < rows.size(); ++i) ranks[i] = std::uint32_t{codes[i]} << shift;
  const std::uint8_t* low_bits = low_bits_[feature].data();
  for (int bit = 0; bit < shift; bit += 8, low_bits += this->rows()) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (i + rows_ahead < rows.size()) prefetch_far(low_bits + rows[i + rows_ahead]);
      ranks[i] |= std::uint32_t{low_bits[rows[i]]} << bit;
    }
  }
}

}  // namespace weald
