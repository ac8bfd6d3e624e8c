// Seeded tables, and other helpers that the tests of training and prediction share.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "base/random.h"
#include "kernels/instruction_set.h"
#include "weald/options.h"
#include "weald/table.h"

namespace weald::samples {

using Cells = std::vector<double>;

inline constexpr double absent = std::numeric_limits<double>::quiet_NaN();
inline constexpr double endless = std::numeric_limits<double>::infinity();

/// Large cases shrink under the sanitizers, which slow them tenfold.
#ifdef __SANITIZE_ADDRESS__
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

template <class Check>
void on_each_instruction_set(const Check& check) {
  const std::string_view usual = kernels::instruction_set();
  for (const std::string_view name : kernels::instruction_sets()) {
    SCOPED_TRACE(std::string(name));
    kernels::limit_instruction_set(name);
    check();
  }
  kernels::limit_instruction_set(usual);
}

/// `cell(row)` for each row, in order.
template <class Cell>
Cells cells_of(std::size_t rows, const Cell& cell) {
  Cells cells(rows);
  for (std::size_t row = 0; row < rows; ++row) cells[row] = static_cast<double>(cell(row));
  return cells;
}

/// Categories c0, c1, ..., which `cells` index.
inline Column category_column(const std::string& name, const Cells& cells, std::size_t count) {
  Field field{name, ColumnType::categorical};
  for (std::size_t i = 0; i < count; ++i) field.categories.push_back("c" + std::to_string(i));
  std::vector<std::int32_t> codes;
  for (const double cell : cells) codes.push_back(std::isnan(cell) ? -1 : static_cast<int>(cell));
  return Column::categories(field, codes);
}

inline Table number_table(const std::vector<Cells>& columns) {
  std::vector<Column> made;
  for (const Cells& cells : columns) {
    made.push_back(Column::numbers("x" + std::to_string(made.size()), cells));
  }
  return Table(made);
}

inline Dataset with_classes(const Table& features, const Cells& labels, std::size_t classes = 2) {
  return {features, Table({category_column("y", labels, classes)})};
}

inline Dataset with_values(const Table& features, const Cells& targets) {
  return {features, Table({Column::numbers("y", targets)})};
}

inline double normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
  return radius * std::cos(6.283185307179586 * random.uniform());
}

enum class Weights : std::uint8_t { none, whole, fractional, uneven };

inline double draw_weight(Weights kind, Random& random) {
  switch (kind) {
    case Weights::none: return 1;
    case Weights::whole: return static_cast<double>(1 + random.below(4));
    case Weights::fractional: return 0.05 + random.uniform();
    default: return std::pow(10.0, 24 * random.uniform() - 12);
  }
}

struct TableShape {
  std::size_t rows = 100;
  std::vector<std::size_t> numbers = {3, 12, 100000};  ///< Each column's possible values.
  std::vector<std::size_t> categories = {};            ///< Likewise; these columns come last.
  std::size_t classes = 0;                             ///< 0 for targets that are numbers.
  std::size_t outputs = 1;
  Weights weights = Weights::none;
  double missing = 0;  ///< The share of missing cells.
};

/// Targets depend on every column, and on noise. Numbers fit floats, and targets are not negative.
inline Dataset random_dataset(const TableShape& shape, std::uint64_t seed) {
  Random random(seed);
  std::vector<Column> features, targets;
  Cells signal(shape.rows);
  const auto draw_levels = [&](std::size_t count) {
    const double phase = 6 * random.uniform();
    return cells_of(shape.rows, [&](std::size_t row) {
      const auto level = static_cast<double>(random.below(count));
      signal[row] += std::sin(phase + 5 * level / static_cast<double>(count));
      return random.uniform() < shape.missing ? absent : level;
    });
  };
  const auto next_name = [&] { return "x" + std::to_string(features.size()); };
  for (const std::size_t count : shape.numbers) {
    Cells cells = draw_levels(count);
    for (double& cell : cells) cell = (cell - 1) * (features.size() % 2 == 0 ? 1 : -0.375);
    features.push_back(Column::numbers(next_name(), cells));
  }
  for (const std::size_t count : shape.categories) {
    features.push_back(category_column(next_name(), draw_levels(count), count));
  }
  for (std::size_t output = 0; output < shape.outputs; ++output) {
    const auto classes = static_cast<double>(shape.classes);
    const Cells cells = cells_of(shape.rows, [&](std::size_t row) {
      const double level = std::abs(signal[row] + 2 * random.uniform());
      return classes > 0 ? std::fmod(std::floor(level * classes / 2), classes)
                         : std::floor(4 * level) / 4;
    });
    const std::string name = "y" + std::to_string(output);
    targets.push_back(classes > 0 ? category_column(name, cells, shape.classes)
                                  : Column::numbers(name, cells));
  }
  Dataset data{Table(features), Table(targets)};
  if (shape.weights != Weights::none) {
    data.weights =
        cells_of(shape.rows, [&](std::size_t) { return draw_weight(shape.weights, random); });
  }
  return data;
}

inline Options whole_cart() { return {.algorithm = Algorithm::cart, .prune = Pruning::none}; }

/// The three ways to grow a tree that sees every row: exactly, by buckets, and by random cuts.
inline std::vector<Options> binary_growers() {
  return {whole_cart(),
          {.algorithm = Algorithm::bagging, .trees = 1, .bootstrap = false},
          {.algorithm = Algorithm::extra_trees, .trees = 1}};
}

/// The sparse form of some lines (rows or columns) of a matrix.
struct Compressed {
  Cells cells;
  std::vector<std::int32_t> indices;
  std::vector<std::int64_t> starts{0};

  void add_line(const Cells& line) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      if (line[i] == 0 && i % 7 != 0) continue;  // A stored zero is a zero too.
      cells.push_back(line[i]);
      indices.push_back(static_cast<std::int32_t>(i));
    }
    starts.push_back(static_cast<std::int64_t>(cells.size()));
  }
};

}  // namespace weald::samples
