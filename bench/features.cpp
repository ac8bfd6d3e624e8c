// The C++ column of features.py: weald_features TABLE.csv FEW.csv TREES SCRATCH
// Prints each feature's name and its best time in seconds.
#include <weald/weald.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <filesystem>
#include <iostream>
#include <limits>
#include <span>
#include <string>

namespace {

template <class Work>
void report(std::string_view name, const Work& work) {
  using Clock = std::chrono::steady_clock;
  double best = std::numeric_limits<double>::infinity();
  double spent = 0;
  for (int run = 0; run < 5 && spent < 1; ++run) {
    const auto start = Clock::now();
    work();
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    best = std::min(best, seconds);
    spent += seconds;
  }
  std::cout << name << '\t' << best << '\n';
}

void report_all(const char* table, const char* few_rows, int trees,
                const std::filesystem::path& scratch) {
  using namespace weald;
  Dataset data;
  Model forest, tree;
  report("read", [&] { data = read_dataset(table); });
  report("fit a forest", [&] { forest = train(data, {.trees = trees}); });
  report("... and score out of bag", [&] { honest_score(train(data, {.trees = trees}), data); });
  report("fit CART, pruned by 10 folds",
         [&] { tree = train(data, {.algorithm = Algorithm::cart}); });
  report("fit C4.5, pruned", [&] { train(data, {.algorithm = Algorithm::c45}); });
  report("cross-validate, 5 folds", [&] { cross_validate(data, {.trees = trees}, {.folds = 5}); });
  const Predictor predictor(forest);
  report("predict", [&] { predictor.predict(data.features); });
  report("save", [&] { save(forest, scratch / "forest.weald"); });
  report("load", [&] { load(scratch / "forest.weald"); });
  const Table few = read_features(forest.schema, few_rows);
  report("SHAP values of 20 rows", [&] { shap_values(forest, few); });
  report("permutation importance", [&] { permutation_importances(forest, data); });
  report("HTML report", [&] { report_html(forest, data); });
  report("rules of the tree", [&] { rules_text(tree); });
  report("draw the tree", [&] { plot(tree); });
  report("export the tree to SQL", [&] { export_model(tree, ExportFormat::sql); });
  report("export the forest to C", [&] { export_model(forest, ExportFormat::c); });
}

}  // namespace

int main(int count, char** words) try {
  const std::span arguments(words, count);
  if (arguments.size() != 5) return 2;
  report_all(arguments[1], arguments[2], std::stoi(arguments[3]), arguments[4]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
