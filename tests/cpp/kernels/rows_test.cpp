#include <numeric>
#include <set>

#include "kernels/kernel_rows.h"
#include "kernels/sort.h"

namespace weald::samples {
namespace {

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

}  // namespace
}  // namespace weald::samples
