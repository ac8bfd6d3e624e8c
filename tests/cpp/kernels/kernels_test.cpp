#include <numeric>
#include <set>

#include "kernels/cuts.h"
#include "kernels/rows.h"
#include "kernels/sort.h"
#include "random_tables.h"

namespace weald::samples {
namespace {

using kernels::Code;
using kernels::Measure;

constexpr std::size_t awkward_sizes[] = {2, 3, 8, 15, 17, 32, 33, 48, 63, 64, 65, 128, 515};

/// With just the padding that kernels may read, filled with what would do most harm.
template <class T, class Cell>
std::vector<T> padded(std::size_t size, T junk, const Cell& cell) {
  std::vector<T> cells(round_up(size, kernels::row_block) + kernels::row_block, junk);
  for (std::size_t row = 0; row < size; ++row) cells[row] = static_cast<T>(cell(row));
  return cells;
}

/// Rows sorted by class.
struct KernelRows {
  KernelRows(std::size_t rows, std::size_t classes, Weights kind, Random& random)
      : size(rows),
        weights(padded(size, absent, [&](auto) { return draw_weight(kind, random); })),
        targets(padded(size, absent, [&](auto) { return normal(random); })),
        labels(padded(size, Code{9}, [&](auto) { return 2 * random.below(classes); })) {
    std::sort(labels.data(), labels.data() + size);
    for (std::uint32_t row = 0; row < size; ++row) {
      if (row == 0 || labels[row] != labels[row - 1]) runs.push_back({0, labels[row], 0});
      runs.back().end = row + 1;
      runs.back().weight += weights[row];
      sums.weight += weights[row];
      sums.offset += weights[row] * (targets[row] - targets[0]);
      sums.absolute_offset += weights[row] * std::abs(targets[row] - targets[0]);
    }
    if (kind == Weights::fractional) return;
    counts = padded(size, std::uint16_t{0xFFFF}, [&](std::size_t row) { return weights[row]; });
    row_weights = {.counts = counts.data(), .are_ones = kind == Weights::none};
  }

  std::size_t size;
  Cells weights, targets;
  std::vector<Code> labels;
  std::vector<kernels::ClassRun> runs;
  kernels::Moments sums{};
  std::vector<std::uint16_t> counts;
  kernels::RowWeights row_weights{.reals = weights.data()};
};

void check_sums(std::size_t size, Weights kind, Random& random) {
  KernelRows rows(size, 1 + random.below(9), kind, random);
  std::set<Cells> outcomes;
  on_each_instruction_set([&] {
    const auto& table = kernels::row_kernels();
    const auto sums = table.sum_moments(rows.targets.data(), rows.row_weights, size);
    EXPECT_NEAR(sums.weight, rows.sums.weight, 1e-10);
    EXPECT_NEAR(sums.offset, rows.sums.offset, 1e-10);
    EXPECT_NEAR(sums.absolute_offset, rows.sums.absolute_offset, 1e-10);
    Cells outcome{sums.weight, sums.offset, sums.absolute_offset};
    std::vector<kernels::ClassRun> runs(rows.runs.size());
    ASSERT_EQ(table.find_runs({.weights = rows.row_weights, .labels = rows.labels.data()}, size,
                              runs.data()),
              runs.size());
    for (std::size_t i = 0; i < runs.size(); ++i) {
      EXPECT_EQ(runs[i].end, rows.runs[i].end);
      EXPECT_EQ(runs[i].label, rows.runs[i].label);
      EXPECT_NEAR(outcome.emplace_back(runs[i].weight), rows.runs[i].weight, 1e-10);
    }
    outcomes.insert(outcome);
  });
  EXPECT_EQ(outcomes.size(), 1U);
}

TEST(RowKernels, SumAsPlainLoopsDoAndToTheSameBits) {
  Random random(1);
  for (const std::size_t size : awkward_sizes) {
    for (const Weights kind : {Weights::none, Weights::whole, Weights::fractional})
      check_sums(size, kind, random);
  }
}

TEST(RowKernels, SurveyWeights) {
  on_each_instruction_set([] {
    Cells weights = cells_of(100, [](std::size_t row) { return row % 4; });
    const auto survey = [&] { return kernels::row_kernels().survey_weights(weights); };
    EXPECT_EQ(survey().rows, 75U);
    EXPECT_EQ(survey().heaviest, 3);
    EXPECT_EQ(survey().whole_total, 150);
    for (const double awkward : {1e-300, 2.5, 1e300}) {
      weights[50] = awkward;
      EXPECT_EQ(survey().rows, 75U);
      EXPECT_GE(survey().whole_total, 1 << 30);
    }
  });
}

void check_parting(std::size_t size, bool moved, Random& random) {
  const auto& table = kernels::row_kernels();
  const auto codes = padded(size, Code(moved ? 0 : 0xFFFF), [&](std::size_t row) {
    return row == 0 ? 32767 : row == 1 ? 40000 : 1 + random.below(0xFFFE);
  });
  const std::set<Code> present(codes.data(), codes.data() + size);
  const auto range = table.code_range(codes.data(), size);
  EXPECT_EQ(range.low, *present.begin());
  EXPECT_EQ(range.high, *present.rbegin());

  const auto cut = static_cast<Code>(range.low + random.below(range.high - range.low));
  const Code also = random.below(2) == 0 ? 0 : range.high;
  std::vector<std::uint64_t> marks(size / 64 + 1, ~std::uint64_t{0});
  const auto marked = table.mark_up_to(codes.data(), size, cut, also, marks.data());
  EXPECT_EQ(marked.below, *--present.upper_bound(cut));
  EXPECT_EQ(marked.above, *present.upper_bound(cut));
  std::vector<std::uint32_t> expected[2];  // Those that stay, and those that move.
  for (std::uint32_t row = 0; row < size; ++row)
    expected[(codes[row] <= cut || codes[row] == also) == moved].push_back(row);
  EXPECT_EQ(marked.count, expected[moved].size());

  const auto place = [](std::size_t row) { return row; };
  struct Arrays {
    Cells weights, targets;
    std::vector<std::uint32_t> rows;
    std::vector<Code> labels, counts;
    kernels::RowArrays view() {
      return {{weights.data(), counts.data()}, targets.data(), rows.data(), labels.data()};
    }
  };
  const auto arrays = [&](std::size_t rows) {
    return Arrays{padded(rows, absent, place), padded(rows, absent, place), padded(rows, 7U, place),
                  padded(rows, Code{7}, place), padded(rows, Code{7}, place)};
  };
  Arrays sides[] = {arrays(size), arrays(expected[1].size())};
  table.move_rows(marks.data(), moved, size, sides[0].view(), sides[1].view());
  for (const int side : {0, 1}) {
    const auto holds = [&](const auto& array) {
      return std::equal(expected[side].begin(), expected[side].end(), array.begin());
    };
    EXPECT_TRUE(holds(sides[side].weights) && holds(sides[side].targets) &&
                holds(sides[side].rows) && holds(sides[side].labels) && holds(sides[side].counts))
        << size << " rows, side " << side;
  }
}

TEST(RowKernels, PartRowsInOrder) {
  on_each_instruction_set([] {
    Random random(2);
    for (const std::size_t size : awkward_sizes) {
      for (int trial = 0; trial < 8; ++trial) check_parting(size, trial % 2 == 0, random);
    }
  });
}

TEST(RowKernels, MarkListedCodes) {
  on_each_instruction_set([] {
    Random random(9);
    for (const std::size_t size : awkward_sizes) {
      const auto codes = padded(size, Code{0xFFFF}, [&](auto) { return random.below(64); });
      const std::uint64_t listed = random.next() | std::uint64_t{1} << 63;
      std::vector<std::uint64_t> marks((size + 63) / 64), expected(marks.size());
      std::uint32_t count = 0;
      for (std::size_t row = 0; row < size; ++row) {
        expected[row / 64] |= (listed >> codes[row] & 1) << row % 64;
        count += listed >> codes[row] & 1;
      }
      EXPECT_EQ(kernels::row_kernels().mark_listed(codes.data(), size, listed, marks.data()),
                count);
      EXPECT_EQ(marks, expected);
    }
  });
}

TEST(RowKernels, FindTiesAndTheRangeOfRanks) {
  on_each_instruction_set([] {
    const auto& table = kernels::row_kernels();
    Random random(5);
    for (std::size_t size = 1; size <= 64; ++size) {
      auto codes = padded(size, Code{0}, [](std::size_t row) { return 1000 * row; });
      EXPECT_FALSE(table.has_ties(codes.data(), size));
      const std::size_t from = random.below(size), to = random.below(size);
      codes[to] = codes[from];
      EXPECT_EQ(table.has_ties(codes.data(), size), from != to);

      std::vector<std::uint32_t> ranks(size);
      std::iota(ranks.begin(), ranks.end(), 70000);
      random.shuffle(std::span(ranks));
      const auto range = table.rank_range(ranks.data(), size, 70040);
      EXPECT_EQ(range.low, 70000U);
      EXPECT_EQ(range.width(), std::min<std::size_t>(size, 40));
      EXPECT_EQ(table.rank_range(ranks.data(), size, 70000).width(), 0U);
    }
  });
}

TEST(SortKernel, SortsAsTheStandardLibraryDoes) {
  on_each_instruction_set([] {
    Random random(3);
    for (const std::size_t size : {0, 1, 17, 3000}) {
      std::vector<std::uint64_t> keys(size);
      for (auto& key : keys) key = random.next() << random.below(64);
      auto expected = keys;
      std::sort(expected.begin(), expected.end());
      kernels::sort_keys(keys);
      EXPECT_TRUE(keys == expected);
    }
  });
}

TEST(SortKernel, SortsAFewKeys) {
  on_each_instruction_set([] {
    Random random(6);
    for (std::size_t size = 1; size <= kernels::few_keys; ++size) {
      const auto keys = padded(size, std::uint64_t{0},
                               [&](std::size_t row) { return random.below(9) << 58 | row; });
      std::vector<std::uint64_t> expected(keys.data(), keys.data() + size), sorted(size);
      std::sort(expected.begin(), expected.end());
      kernels::row_kernels().sort_few(keys.data(), size, sorted.data());
      EXPECT_TRUE(sorted == expected);
    }
  });
}

/// Columns laid side by side, with their rows scattered and only the padding that kernels may read.
template <class Cell>
struct TestPanel {
  TestPanel(kernels::Columns columns, std::size_t size, Random& random)
      : cells((size - 1) * columns.size() + kernels::panel_width, 0x55),
        ids(size),
        order(columns.size()) {
    std::iota(ids.begin(), ids.end(), 0);
    random.shuffle(std::span(ids));
    std::iota(order.begin(), order.end(), 0);
    for (const std::uint32_t column : order) {
      for (std::size_t row = 0; row < size; ++row) {
        cells[ids[row] * columns.size() + column] = static_cast<Cell>(columns[column][row]);
      }
    }
    ids = padded(size, ~0U, [&](std::size_t row) { return ids[row]; });
    rows = {reinterpret_cast<const std::uint8_t*>(cells.data()), columns.size() * sizeof(Cell),
            sizeof(Cell) == 1, ids.data(), ~std::uint64_t{0} >> (64 - columns.size())};
  }

  std::vector<Cell> cells;
  std::vector<std::uint32_t> ids, order;
  kernels::PanelRows rows;
};

template <class Cell>
void check_panel_reading(std::size_t size, std::size_t width, Random& random) {
  std::vector<std::vector<Code>> codes(width);
  std::vector<const Code*> columns;
  for (auto& column : codes) {
    for (std::size_t row = 0; row < size; ++row) column.push_back(static_cast<Cell>(random.next()));
    columns.push_back(column.data());
  }
  TestPanel<Cell> panel(columns, size, random);
  kernels::PanelRanges ranges{};
  kernels::cut_kernels().ranges(panel.rows, size, nullptr, ranges);
  for (std::size_t i = 0; i < width; ++i) {
    EXPECT_EQ(ranges.lows[i], *std::min_element(codes[i].begin(), codes[i].end()));
    EXPECT_EQ(ranges.highs[i], *std::max_element(codes[i].begin(), codes[i].end()));
  }

  if (kernels::row_kernels().transpose == nullptr) return;
  random.shuffle(std::span(panel.order));
  panel.order.resize(1 + random.below(width));
  const std::size_t stride = round_up(size, kernels::row_block);
  const Buffer<Code> out(round_up(panel.order.size(), 4) * stride);
  kernels::row_kernels().transpose(panel.rows, size, panel.order, out.data(), stride);
  for (std::size_t i = 0; i < panel.order.size(); ++i) {
    const std::vector<Code>& expected = codes[panel.order[i]];
    EXPECT_TRUE(std::equal(expected.begin(), expected.end(), &out[i * stride]))
        << size << " by " << width;
  }
}

TEST(PanelKernels, ReadRowsWhereTheyLie) {
  on_each_instruction_set([] {
    Random random(7);
    for (const std::size_t size : awkward_sizes) {
      for (const std::size_t width : {1, 9, 16, 17, 32, 33, 49, 64}) {
        check_panel_reading<std::uint8_t>(size, width, random);
        check_panel_reading<Code>(size, width, random);
      }
    }
  });
}

/// A node with some columns of codes, and the gain of any cut from the definitions.
struct KernelNode {
  KernelNode(Measure measure, bool exact, std::size_t size, Weights kind, Random& random)
      : rows(size, 2 + random.below(6), kind, random) {
    problem = {.measure = measure,
               .exact = exact,
               .whole_weights = kind <= Weights::whole,
               .size = size,
               .weights = rows.row_weights,
               .weight = rows.sums.weight};
    if (measure == Measure::variance) {
      problem.targets = rows.targets.data();
      problem.mean = rows.targets[0] + rows.sums.offset / rows.sums.weight;
      problem.scale = kernels::moment_budget / rows.sums.absolute_offset;
    } else {
      problem.runs = rows.runs;
    }
    if (random.below(3) == 0) problem.min_rows = 1 + random.below(size / 2);
    if (random.below(3) == 0) problem.min_weight = 0.4 * random.uniform() * problem.weight;
  }

  void add_column(std::size_t span, Random& random) {
    const std::size_t low = random.below(0x10000 - span + 1);
    codes.push_back(padded(rows.size, Code(low), [&](auto) { return low + random.below(span); }));
    columns.push_back(codes.back().data());
  }

  struct Side {
    double rows = 0, weight = 0, cost = 0;
  };
  Side side(std::size_t column, int low, int high) const {
    Side side;
    double sum = 0, squares = 0, counts[16] = {};
    for (std::size_t row = 0; row < rows.size; ++row) {
      if (columns[column][row] < low || columns[column][row] > high) continue;
      const double weight = rows.weights[row];
      const double target = (rows.targets[row] - problem.mean) * problem.scale;
      ++side.rows;
      side.weight += weight;
      counts[rows.labels[row]] += weight;
      sum += weight * target;
      squares += weight * target * target;
    }
    for (const double count : counts) {
      const double share = count / side.weight;
      if (count > 0)
        side.cost += count * (problem.measure == Measure::gini ? 1 - share : -std::log2(share));
    }
    if (problem.measure == Measure::variance) side.cost = squares - sum * sum / side.weight;
    return side;
  }
  double cost() const { return side(0, 0, 0xFFFF).cost; }

  double gain(std::size_t column, Code cut) const {
    const Side left = side(column, 0, cut), right = side(column, cut + 1, 0xFFFF);
    const bool allowed = std::min(left.rows, right.rows) >= double(problem.min_rows) &&
                         std::min(left.weight, right.weight) >= problem.min_weight;
    return allowed ? cost() - left.cost - right.cost : -endless;
  }

  /// Every instruction set must give one answer, whose gain is what it claims and at least `best`.
  template <class Search>
  void check(double best, const Search& search) const {
    const double slack = (problem.exact ? 1e-12 : 1e-5) * (cost() + problem.weight);
    std::set<Cells> answers;
    on_each_instruction_set([&] {
      kernels::cut_kernels().prepare(problem, scratch());
      const kernels::Cut cut = search(kernels::cut_kernels());
      answers.insert({cut.gain, cut.left_weight, double(cut.column), double(cut.code)});
      ASSERT_GE(cut.gain, best - slack);
      if (cut.gain == -endless) return;
      EXPECT_NEAR(cut.gain, gain(cut.column, cut.code), slack);
      EXPECT_NEAR(cut.left_weight, side(cut.column, 0, cut.code).weight, 1e-5 * problem.weight);
    });
    EXPECT_EQ(answers.size(), 1U);
  }

  /// One for all nodes, as in training, so that what a search leaves behind would show.
  static kernels::CutScratch& scratch() {
    static kernels::CutScratch shared;
    return shared;
  }

  KernelRows rows;
  kernels::CutProblem problem;
  std::vector<std::vector<Code>> codes;
  std::vector<const Code*> columns;
};

template <class Check>
void on_many_nodes(bool exact, const Check& check) {
  Random random(4);
  for (const Measure measure : {Measure::gini, Measure::entropy, Measure::variance}) {
    for (const std::size_t size : awkward_sizes) {
      for (const Weights kind : {Weights::none, Weights::whole, Weights::fractional}) {
        const bool counts_classes = measure != Measure::variance && kind <= Weights::whole;
        if (exact && size > kernels::small_node && !counts_classes) continue;
        SCOPED_TRACE(testing::Message() << "measure " << int(measure) << ", " << size
                                        << " rows, weights " << int(kind));
        KernelNode node(measure, exact, size, kind, random);
        check(node, random);
      }
    }
  }
}

kernels::Cut search_all(const KernelNode& node, const kernels::CutKernels& table) {
  return table.best_cut(node.problem, KernelNode::scratch(), node.columns);
}

void check_best_cut(KernelNode& node, Random& random) {
  const std::size_t widest = node.problem.is_small() ? 0x10000 : node.problem.buckets();
  node.add_column(widest, random);
  for (std::size_t more = random.below(7); more > 0; --more) {
    node.add_column(1 + random.below(20), random);
  }
  double best = -endless;
  for (std::size_t column = 0; column < node.columns.size(); ++column) {
    const Code* codes = node.columns[column];
    for (const Code cut : std::set<Code>(codes, codes + node.rows.size)) {
      best = std::max(best, node.gain(column, cut));
    }
  }
  node.check(best, [&](const auto& table) { return search_all(node, table); });
}

TEST(CutKernels, FindTheBestCutWhereTheyTryThemAll) {
  for (const bool exact : {false, true}) on_many_nodes(exact, check_best_cut);
}

TEST(CutKernels, FindTheBestCutAmongThoseBesideAMinority) {
  Random random(10);
  for (int trial = 0; trial < 40; ++trial) {
    const std::size_t size = 20 + random.below(230), few = 1 + random.below(8);
    KernelNode node(Measure::gini, trial % 2 == 0, size, Weights::none, random);
    const auto end = static_cast<std::uint32_t>(trial % 4 < 2 ? few : size - few);
    for (std::size_t row = 0; row < size; ++row) node.rows.labels[row] = row < end ? 0 : 1;
    node.rows.runs = {{end, 0, double(end)}, {std::uint32_t(size), 1, double(size - end)}};
    node.problem.runs = node.rows.runs;
    node.problem.min_rows = 1;
    node.problem.min_weight = 0;
    ASSERT_EQ(node.problem.minority().count, few);
    check_best_cut(node, random);
  }
}

TEST(CutKernels, ReportTheTrueGainAtTheEdgeOfABucket) {
  on_many_nodes(false, [](KernelNode& node, Random& random) {
    if (node.problem.is_small()) return;
    for (const std::size_t span : {0x10000, 257, 1000, 40000, 33}) node.add_column(span, random);
    node.problem.min_rows = std::min(node.problem.min_rows, node.rows.size / 3);
    node.check(0, [&](const auto& table) { return search_all(node, table); });
  });
}

void check_given_cuts(KernelNode& node, Random& random) {
  node.problem.only_given_cuts = true;
  kernels::GivenCuts cuts{};
  double best = -endless;
  for (std::size_t column = 0, width = 1 + random.below(64); column < width; ++column) {
    node.add_column(2 + random.below(60000), random);
    const Code cut = std::min<Code>(node.columns[column][0], 0xFFFE);
    cuts.end[column] = cut + 1;
    best = std::max(best, node.gain(column, cut));
  }
  const TestPanel<Code> panel(node.columns, node.rows.size, random);
  node.check(best, [&](const auto& table) {
    kernels::Cut cut =
        table.best_given_cut(node.problem, KernelNode::scratch(), panel.rows, panel.order, cuts);
    if (node.problem.counts_rows()) {
      const kernels::Cut counted = table.best_counted_cut(node.problem, KernelNode::scratch(),
                                                          node.columns, panel.order, cuts);
      EXPECT_EQ(std::pair(counted.gain, counted.column), std::pair(cut.gain, cut.column));
    }
    cut.code = cuts.end[cut.column] - 1;
    return cut;
  });
}

TEST(CutKernels, ChooseAmongGivenCuts) { on_many_nodes(false, check_given_cuts); }

TEST(CutKernels, CountMoreRowsThanSixteenBitsHold) {
  Random random(8);
  KernelNode node(Measure::gini, false, 70000, Weights::none, random);
  std::fill_n(node.rows.labels.begin(), 69000, 0);
  std::fill_n(node.rows.labels.begin() + 69000, 1000, 2);
  node.rows.runs = {{69000, 0, 69000}, {70000, 2, 1000}};
  node.problem.runs = node.rows.runs;
  node.problem.only_given_cuts = true;
  node.problem.min_rows = 1;
  node.problem.min_weight = 0;
  const auto codes = padded(70000, Code{0}, [](std::size_t row) { return row >= 68000; });
  node.columns = {codes.data()};
  const TestPanel<Code> panel(node.columns, 70000, random);
  const kernels::GivenCuts cuts{.first = {}, .end = {{1}}};
  node.check(node.gain(0, 0), [&](const auto& table) {
    return table.best_given_cut(node.problem, KernelNode::scratch(), panel.rows, panel.order, cuts);
  });
}

TEST(CutKernels, FindTheSameCutOfATinyNodeByRowsAsByColumns) {
  on_many_nodes(false, [](KernelNode& node, Random& random) {
    if (node.rows.size > kernels::tiny_node) return;
    for (std::size_t more = 1 + random.below(64); more > 0; --more)
      node.add_column(1 + random.below(20), random);
    const TestPanel<Code> panel(node.columns, node.rows.size, random);
    node.check(-endless, [&](const auto& table) {
      const kernels::Cut expected = search_all(node, table);
      const kernels::Cut cut =
          table.best_tiny_cut(node.problem, KernelNode::scratch(), panel.rows, panel.order, 0);
      EXPECT_EQ(cut.gain, expected.gain);
      if (cut.gain > -endless) {
        EXPECT_EQ(std::pair(cut.column, cut.left_weight),
                  std::pair(expected.column, expected.left_weight));
      }
      return cut;
    });
  });
}

}  // namespace
}  // namespace weald::samples
