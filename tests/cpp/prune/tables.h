// Seeded tables for the pruning tests.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "base/numbers.h"
#include "base/random.h"
#include "weald/table.h"

namespace weald {

struct NoisyShape {
  std::size_t rows = 300;
  double missing = 0;
  bool weighted = false;
  bool regression = false;
  std::size_t outputs = 1;
};

/// Three numbers and three categories, each of which says a little about the targets.
inline Dataset noisy_table(std::uint64_t seed, const NoisyShape& shape) {
  Random random(seed);
  std::vector<double> signal(shape.rows);
  std::vector<Column> features;
  for (int index = 0; index < 6; ++index) {
    const std::size_t levels = index < 3 ? 40 : index - 1;
    std::vector<double> cells(shape.rows);
    for (std::size_t row = 0; row < shape.rows; ++row) {
      cells[row] = static_cast<double>(random.below(levels));
      signal[row] += cells[row] / static_cast<double>(levels);
      if (index % 2 == 0 && random.uniform() < shape.missing) cells[row] = missing_cell;
    }
    const Column column = Column::numbers("x" + std::to_string(index), cells);
    features.push_back(index < 3 ? column : column.as_categorical());
  }
  std::vector<Column> targets;
  for (std::size_t output = 0; output < shape.outputs; ++output) {
    std::vector<double> cells = signal;
    for (double& cell : cells) {
      cell += 1.5 * random.uniform();
      if (!shape.regression) cell = cell < 2.8 ? 0 : 1 + static_cast<double>(cell > 3.6);
    }
    const Column column = Column::numbers("y" + std::to_string(output), cells);
    targets.push_back(shape.regression ? column : column.as_categorical());
  }
  Dataset data{Table(features), Table(targets), std::vector<double>(shape.rows, 1)};
  for (double& weight : data.weights) weight += shape.weighted ? 2 * random.uniform() : 0;
  return data;
}

}  // namespace weald
