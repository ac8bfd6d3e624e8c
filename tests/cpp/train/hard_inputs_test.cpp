#include "random_tables.h"
#include "weald/error.h"
#include "weald/predict.h"
#include "weald/store.h"
#include "weald/train.h"

namespace weald::samples {
namespace {

std::size_t misfits(const Model& model, const Dataset& data) {
  const Predictions predictions = predict(model, data.features);
  const Cells targets = data.targets[0].to_vector();
  std::size_t count = 0;
  for (std::size_t row = 0; row < targets.size(); ++row) {
    count += data.task() == Task::classification ? predictions[row][std::size_t(targets[row])] != 1
                                                 : predictions[row][0] != targets[row];
  }
  return count;
}

/// Every binary grower fits the data exactly; with so many leaves, unless its cuts are random.
void expect_exact_fit(const Dataset& data, std::size_t leaves = 0) {
  for (const Options& options : binary_growers()) {
    SCOPED_TRACE(name_of(options.algorithm));
    const Model model = train(data, options);
    EXPECT_EQ(misfits(model, data), 0U);
    if (leaves > 0 && options.algorithm != Algorithm::extra_trees) {
      EXPECT_EQ(shape_of(model.trees[0]).leaves, leaves);
    }
  }
}

/// What a model's trees test, without their leaves.
std::vector<double> tests_of(const Model& model) {
  std::vector<double> tests;
  for (const Tree& tree : model.trees) {
    for (const NodeId id : preorder(tree)) {
      tests.push_back(tree.is_leaf(id) ? -1.0 : tree.split(id).feature);
      if (!tree.is_leaf(id)) tests.push_back(tree.split(id).threshold);
    }
  }
  return tests;
}

TEST(HardInputs, AnyTwoValuesAreToldApart) {
  const double odd = std::nextafter(1.0, 2.0);
  const double most = std::numeric_limits<double>::max();
  const std::vector<std::pair<double, double>> pairs = {
      {1, odd},           {odd, std::nextafter(odd, 2.0)},
      {-odd, -1},         {0, 1e-9},
      {0, 5e-324},        {-5e-324, -0.0},
      {1.6e308, 1.7e308}, {-most, most},
      {1, endless},       {most, endless},
      {-endless, -most},  {-endless, endless},
      {1.7e9, 1.7e9 + 1}, {0x1p53 - 2, 0x1p53 - 1}};
  on_each_instruction_set([&] {
    for (const auto& pair : pairs) {
      for (const std::size_t rows : {2, 6, 200}) {
        SCOPED_TRACE(testing::Message() << pair.first << " and " << pair.second << ", " << rows);
        const Cells y = cells_of(rows, [](std::size_t row) { return row % 2; });
        const Cells x = cells_of(rows, [&](auto row) { return y[row] ? pair.second : pair.first; });
        expect_exact_fit(with_classes(number_table({x}), y), 2);
      }
    }
  });
}

TEST(HardInputs, ZeroHasNoSign) {
  const Dataset data = with_classes(number_table({{-0.0, 0.0, -0.0, 0.5}}), {0, 1, 0, 1});
  EXPECT_EQ(shape_of(train(data, whole_cart()).trees[0]).leaves, 2U);
}

TEST(HardInputs, TargetsOfAnySizeAreFittedExactly) {
  for (const Cells& y : {Cells{1e9, 1e9, 1e9 + 1, 1e9 + 1}, Cells{0, 0, 1e-9, 1e-9},
                         Cells{0, 0, 1e-200, 1e-200}, Cells{-1e149, -1e149, 1e149, 1e149}}) {
    expect_exact_fit(with_values(number_table({{0, 1, 2, 3}}), y), 2);
  }
  const Table x = number_table({cells_of(300, [](std::size_t row) { return row; })});
  for (const std::size_t outlier : {0, 150}) {
    expect_exact_fit(with_values(x, cells_of(300, [&](std::size_t row) {
                                   return row == outlier ? 1e12 : 1e-4 * double(row - row % 10);
                                 })));
  }
}

TEST(HardInputs, ShiftingOrScalingTheTargetChangesNoSplit) {
  const Dataset data = random_dataset({.rows = 400}, 1);
  const Cells y = data.targets[0].to_vector();
  for (const Criterion criterion : {Criterion::squared_error, Criterion::absolute_error}) {
    Options options = whole_cart();
    options.criterion = criterion;
    const auto tests_with = [&](double scale, double shift) {
      const Cells moved = cells_of(y.size(), [&](auto row) { return y[row] * scale + shift; });
      return tests_of(train(with_values(data.features, moved), options));
    };
    const auto usual = tests_with(1, 0);
    EXPECT_TRUE(tests_with(1, 1e9) == usual) << name_of(criterion);
    EXPECT_TRUE(tests_with(1e-9, 0) == usual) << name_of(criterion);
    EXPECT_TRUE(tests_with(-3e100, 0) == usual) << name_of(criterion);
  }
}

TEST(HardInputs, ScalingTheWeightsChangesNoSplit) {
  for (const Criterion criterion :
       {Criterion::gini, Criterion::entropy, Criterion::squared_error}) {
    const std::size_t classes = criterion == Criterion::squared_error ? 0 : 3;
    Dataset data = random_dataset({.rows = 200, .classes = classes}, 2);
    Options options = whole_cart();
    options.criterion = criterion;
    const auto usual = tests_of(train(data, options));
    for (const double weight : {1e-200, 1e-120, 1e-30, 0.1, 7.0, 1e30, 1e120, 1e200}) {
      data.weights.assign(data.rows(), weight);
      EXPECT_TRUE(tests_of(train(data, options)) == usual) << name_of(criterion) << ' ' << weight;
    }
  }
}

TEST(HardInputs, LightRowsBesideAHeavyOneAreStillFitted) {
  const Table x = number_table({cells_of(100, [](std::size_t row) { return row; })});
  const Cells y = cells_of(100, [](std::size_t row) { return row / 3 % 2; });
  for (const double heavy : {5e8, 1e18}) {
    for (Dataset data : {with_classes(x, y), with_values(x, y)}) {
      SCOPED_TRACE(testing::Message() << heavy << ", task " << int(data.task()));
      data.weights.assign(100, 1);
      data.weights[0] = heavy;
      expect_exact_fit(data);
    }
  }
}

TEST(HardInputs, NothingToLearnGivesOneLeaf) {
  const Table x = number_table({{1, 2, 3}});
  expect_exact_fit(with_values(x, {0.1, 0.1, 0.1}), 1);
  expect_exact_fit(with_classes(x, {0, 0, 0}, 1), 1);
  for (int index = 0; index <= int(Algorithm::id3); ++index) {
    const auto algorithm = Algorithm(index);
    SCOPED_TRACE(name_of(algorithm));
    const auto expect_leaves = [](const Dataset& data, const Options& options) {
      const Model model = from_bytes(to_bytes(train(data, options)));
      for (const Tree& tree : model.trees) EXPECT_EQ(tree.size(), 1U);
      const Predictions predictions = predict(model, data.features);
      EXPECT_NEAR(predictions[0][0] + predictions[0][1], 1, 1e-12);
    };
    expect_leaves(with_classes(number_table({{1}}), {1}), {.algorithm = algorithm});
    expect_leaves(with_classes(x, {0, 1, 0}), {.algorithm = algorithm, .min_split = 4});
    expect_leaves(with_classes(number_table({Cells(3, absent), Cells(3, 1)}), {0, 1, 0}),
                  {.algorithm = algorithm});
  }
}

TEST(HardInputs, AClassThatFollowsMissingnessTakesOneSplit) {
  const Cells x = {0, 0, 0, absent, absent};
  for (const Table& features : {number_table({x}), Table({category_column("x", x, 1)})}) {
    expect_exact_fit(with_classes(features, {0, 0, 0, 1, 1}), 2);
  }
}

TEST(HardInputs, AForestOnOneWeightedRowPredictsThatRow) {
  Dataset data = with_classes(number_table({{0, 1, 2, 3, 4}}), {1, 0, 0, 0, 0});
  data.weights = {1, 0, 0, 0, 0};
  EXPECT_EQ(predict(train(data), data.features).values, (Cells{0, 1, 0, 1, 0, 1, 0, 1, 0, 1}));
}

TEST(HardInputs, ManyCategoriesAreFittedExactly) {
  for (const std::size_t count : {33, 65, 257, 1000, 70000}) {
    for (const std::size_t classes : {2, 3}) {
      if (count > 1000 && (sanitized || classes > 2)) continue;
      SCOPED_TRACE(testing::Message() << count << " categories, " << classes << " classes");
      const Cells x = cells_of(2 * count, [&](std::size_t row) { return row % count; });
      const Cells y = cells_of(
          x.size(), [&](std::size_t row) { return derive_seed(1, row % count) % classes; });
      const Dataset data = with_classes(Table({category_column("x", x, count)}), y, classes);
      expect_exact_fit(data);
      EXPECT_TRUE(classes > 2 || train(data, whole_cart()).trees[0].size() == 3);
    }
  }
}

TEST(HardInputs, TinyFractionsComeToOne) {
  const Dataset data = random_dataset({.classes = 2}, 1);
  const Model model = train(data, {.trees = 3, .max_features = 1e-9, .max_samples = 1e-9});
  EXPECT_EQ(features_per_split(model.options, model.schema), 1U);
  EXPECT_EQ(NodeTable(model, 0).weight(0), 1);
}

TEST(HardInputs, FeaturesAreDrawnUntilOneSplits) {
  std::vector<Cells> columns(10, Cells(150, 1));
  columns[6] = cells_of(150, [](std::size_t row) { return row; });
  const Dataset data =
      with_classes(number_table(columns), cells_of(150, [](auto row) { return row / 5 % 2; }));
  for (const Algorithm algorithm : {Algorithm::forest, Algorithm::extra_trees}) {
    const Options options{
        .algorithm = algorithm, .trees = 8, .max_features = 1, .bootstrap = false};
    EXPECT_EQ(misfits(train(data, options), data), 0U);
  }
}

TEST(HardInputs, ATreeAsDeepAsItsRowsIsFittedSavedAndWalked) {
  const std::size_t rows = sanitized ? 2000 : 20000;
  const Dataset data = with_classes(number_table({cells_of(rows, [](auto row) { return row; })}),
                                    cells_of(rows, [](std::size_t row) { return row % 2; }));
  const Model model = from_bytes(to_bytes(train(data, whole_cart())));
  EXPECT_EQ(shape_of(model.trees[0]).depth, rows - 1);
  EXPECT_EQ(misfits(model, data), 0U);
}

TEST(Resolution, ForestsTellNeighboursApartAmongAnyNumberOfValues) {
  // Over 120,000 values, so that four ranks share a 16-bit code; and neighbouring doubles at that.
  constexpr std::size_t rows = 130000;
  const auto place = [](std::size_t row) { return row * 7919 % rows; };
  Cells x = cells_of(rows, [&](std::size_t row) { return 1 + 0x1p-52 * double(place(row)); });
  const Cells y = cells_of(rows, [&](std::size_t row) { return place(row) % 26001 == 5; });
  if (!sanitized) expect_exact_fit(with_classes(number_table({x}), y));
  for (std::size_t row = 0; row < rows; row += 1000) x[row] = y[row] == 0 ? absent : x[row];
  expect_exact_fit(with_values(number_table({x}), y));
}

TEST(Resolution, AForestFindsRareEvents) {
  if (sanitized) GTEST_SKIP() << "needs 200,000 rows";
  Random random(1);
  const auto draw = [&] {
    constexpr std::size_t rows = 200000;
    std::vector<Cells> x(6);
    for (Cells& cells : x) cells = cells_of(rows, [&](std::size_t) { return normal(random); });
    return with_classes(number_table(x), cells_of(rows, [&](std::size_t row) {
                          return x[0][row] > 3.1 || std::abs(x[1][row] - 0.3) < 0.002;
                        }));
  };
  const Model model = train(draw(), {.trees = 30});
  const Dataset fresh = draw();
  const Predictions predictions = predict(model, fresh.features);
  double hits = 0, claimed_or_true = 0;
  for (std::size_t row = 0; row < fresh.rows(); ++row) {
    const auto claimed = static_cast<double>(likeliest(predictions[row]));
    hits += claimed * fresh.targets[0][row];
    claimed_or_true += claimed + fresh.targets[0][row];
  }
  const double f1 = 2 * hits / claimed_or_true;
  RecordProperty("f1", std::to_string(f1));
  EXPECT_GE(f1, 0.98);
}

}  // namespace
}  // namespace weald::samples
