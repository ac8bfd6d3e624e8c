#include <algorithm>
#include <bit>
#include <cmath>

#include "base/random.h"
#include "weald/model.h"

namespace weald {
namespace {

// Every fit pays for this. Beside the targets, so many features are plenty to tell tables apart.
constexpr std::size_t hashed_features = 4;
constexpr std::size_t hashed_together = 512;

std::uint64_t bits_of(double cell) {
  return std::isnan(cell) ? 1 : std::bit_cast<std::uint64_t>(cell + 0.0);
}

std::uint64_t combine(std::uint64_t hash, std::uint64_t bits) { return Random(hash ^ bits).next(); }

}  // namespace

std::uint64_t fingerprint_of(const Dataset& data) {
  std::vector<Column> columns = data.targets.columns();
  const std::size_t features = std::min(hashed_features, data.features.width());
  for (std::size_t i = 0; i < features; ++i) {
    columns.push_back(data.features[(2 * i + 1) * data.features.width() / (2 * features)]);
  }

  std::uint64_t any_order = 0, this_order = 0;
  std::vector<double> cells(hashed_together);
  std::vector<std::uint64_t> hashes;
  for (std::size_t first = 0; first < data.rows(); first += hashed_together) {
    hashes.assign(std::min(hashed_together, data.rows() - first), 0);
    for (const Column& column : columns) {
      column.read(first, hashes.size(), cells.data());
      for (std::size_t i = 0; i < hashes.size(); ++i)
        hashes[i] = combine(hashes[i], bits_of(cells[i]));
    }
    for (std::size_t i = 0; i < hashes.size(); ++i) {
      const std::size_t row = first + i;
      any_order += hashes[i];
      this_order +=
          combine(hashes[i] + row, row < data.weights.size() ? bits_of(data.weights[row]) : 0);
    }
  }
  return (any_order >> 32 | 1) << 32 | this_order >> 32;
}

}  // namespace weald
