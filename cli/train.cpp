// `weald train`.
#include "weald/train.h"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>

#include "base/text.h"
#include "base/text_table.h"
#include "command.h"
#include "inputs.h"
#include "json.h"
#include "output.h"
#include "recipe.h"
#include "weald/evaluate.h"
#include "weald/store.h"
#include "wording.h"

namespace weald::cli {
namespace {

struct TrainArguments {
  TrainingData data;
  RecipeArguments recipe;
  std::string output;
  bool no_score = false, json = false;
};

struct Trained {
  Model model;
  double seconds = 0;
  std::optional<Score> score{};
  std::size_t saved_bytes = 0;
};

std::string spell_bytes(std::size_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size < 1e3) return counted(bytes, "byte");
  return size < 1e6 ? fmt::format("{:.1f} kB", size / 1e3) : fmt::format("{:.1f} MB", size / 1e6);
}

std::string training_summary(const Trained& trained, const std::string& path) {
  const Model& model = trained.model;
  const Field& target = model.schema.targets.front();
  const TreeShape shape = total_shape(model);
  std::string task = fmt::format("{} of {}", task_word(model), in_quotes(target.name));
  if (const std::size_t classes = target.categories.size(); classes > 0) {
    task += fmt::format(", with {} {}", classes, classes == 1 ? "class" : "classes");
  }
  std::vector<TextRow> rows{
      {"Task", task},
      {"Data", fmt::format("{}, {}", counted(model.training_rows, "row"),
                           counted(model.schema.features.size(), "feature"))},
      {"Model",
       fmt::format("{}: {}, {} {}, depth {}; trained in {:.2f} s", name_of(model.options.algorithm),
                   counted(model.trees.size(), "tree"), shape.leaves,
                   shape.leaves == 1 ? "leaf" : "leaves", shape.depth, trained.seconds)}};
  if (trained.score) rows.push_back({"Score", trained.score->headline()});
  if (!path.empty()) {
    rows.push_back({"Saved", fmt::format("{} ({})", path, spell_bytes(trained.saved_bytes))});
  }
  return format_table(rows);
}

Json training_json(const Trained& trained, const std::string& path) {
  const Model& model = trained.model;
  const TreeShape shape = total_shape(model);
  Json json{{"algorithm", name_of(model.options.algorithm)},
            {"task", task_word(model)},
            {"target", model.schema.targets.front().name},
            {"rows", model.training_rows},
            {"features", model.schema.features.size()},
            {"trees", model.trees.size()},
            {"leaves", shape.leaves},
            {"nodes", shape.nodes},
            {"depth", shape.depth},
            {"seconds", trained.seconds}};
  if (trained.score) {
    json["basis"] = name_of(trained.score->basis);
    const ScoreFigure& figure = figures_of(model.task()).front();
    const std::string key(figure.key);
    json[key] = trained.score->metrics.*figure.value;
    json["baseline"][key] = trained.score->baseline.*figure.value;
  }
  if (!path.empty()) json.update({{"path", path}, {"bytes", trained.saved_bytes}});
  return json;
}

void run_train(const TrainArguments& given, Console& console) {
  const bool model_to_stdout = given.output == "-";
  if (model_to_stdout && (given.json || isatty(STDOUT_FILENO) != 0)) {
    throw UsageError("-o - writes the model's bytes, so it needs a pipe or a file, and no --json");
  }
  const Dataset data = given.data.read(console, given.recipe.usual_task());
  const Options options = given.recipe.options_for(data);

  const auto start = std::chrono::steady_clock::now();
  Trained trained{train(data, options, console.control())};
  trained.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (const std::string& weight = given.data.columns.weight; !weight.empty()) {
    trained.model.metadata[weight_key] = weight;
  }
  if (!given.no_score) {
    trained.score = honest_score(trained.model, data, console.control());
    if (!trained.score) console.note("There are too few rows to score the model.");
  }
  // Saving comes last, so that a run that fails or is stopped has changed nothing.
  if (!given.output.empty()) {
    const std::string bytes = to_bytes(trained.model, console.control());
    write_output(given.output, bytes);
    trained.saved_bytes = bytes.size();
  }

  if (given.json) {
    print_json(training_json(trained, given.output));
  } else if (model_to_stdout) {
    console.tell(training_summary(trained, ""));
  } else {
    print(training_summary(trained, given.output));
  }
  if (given.output.empty()) console.note("The model was not saved; -o FILE saves it.");
}

void declare_train(Command& command) {
  auto& given = command.state<TrainArguments>();
  Options& options = given.recipe.options;
  command.details =
      "Text, dates and missing cells need no preparing. The score comes from rows that the trees "
      "did not learn from, and stands beside the score of always giving the same answer.";
  command.input("DATA", given.data.path, data_help);
  command.output(given.output, "MODEL", "Save the model in this file");
  command.option("--algorithm", "A", options.algorithm,
                 "forest, extra-trees or bagging; or one tree: cart, c45 or id3 [forest]");
  command.flag("--keep-targets", options.keep_targets,
               "Regression: keep what `predict --quantiles` needs in the model");
  command.flag("--no-score", given.no_score, "Skip the score, which may take further training");
  command.json_flag(given.json);
  given.data.add_options(command);
  given.recipe.add_options(command);
  command.example("weald train credit_g.csv -o credit.weald");
  command.example("weald train lenses.csv --algorithm id3 -o lenses.weald");
  command.example("weald train diamonds.csv --target price --trees 300 --min-leaf 5 -o d.weald");
  command.run = [&given](Console& console) { run_train(given, console); };
}

const Registration train_command(Topic::train, "train", "Train a forest or a tree on a table",
                                 declare_train);

}  // namespace
}  // namespace weald::cli
