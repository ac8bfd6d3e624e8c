// `weald evaluate` and `weald cv`.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/text_table.h"
#include "explaining.h"
#include "inputs.h"
#include "recipe.h"
#include "weald/evaluate.h"
#include "weald/report.h"

namespace weald::cli {
namespace {

// Beyond this, a confusion matrix no longer fits a terminal. The JSON always has it.
constexpr std::size_t most_classes_in_matrix = 30;

std::string figure_text(const Score& score, const ScoreFigure& figure) {
  const std::string text = figure.format(score.metrics.*figure.value);
  const double spread = score.spread(figure);
  return std::isnan(spread) ? text : text + " ± " + figure.format(spread);
}

std::string weight_text(double weight) {
  return weight == std::round(weight) ? format_number(weight) : format_significant(weight, 3);
}

std::string classes_text(const Score& score) {
  const Metrics& metrics = score.metrics;
  if (metrics.classes.empty()) return "";
  const auto share = [](double value) { return figures_of(Task::classification)[0].format(value); };
  std::vector<TextRow> classes{{"class", "support", "precision", "recall", "F1", "ROC AUC"}};
  std::vector<TextRow> confusion{{"actual \\ predicted"}};
  for (std::size_t index = 0; index < metrics.classes.size(); ++index) {
    const ClassMetrics& one = metrics.classes[index];
    const std::string name = shortened(score.outcomes.target.categories[index], 30);
    classes.push_back({name, weight_text(one.support), share(one.precision), share(one.recall),
                       share(one.f1), share(one.roc_auc)});
    // Long names would make the matrix too wide, so many classes are numbered.
    const bool is_numbered = metrics.classes.size() > 6 && display_width(name) > 3;
    confusion.front().push_back(is_numbered ? fmt::format("#{}", index + 1) : name);
    confusion.push_back({is_numbered ? fmt::format("#{} {}", index + 1, name) : name});
    for (const double weight : metrics.confusion[index]) {
      confusion.back().push_back(weight_text(weight));
    }
  }
  const std::string text = '\n' + format_table(classes, "lr");
  if (metrics.classes.size() > most_classes_in_matrix) {
    return text + "\nThe confusion matrix is too wide to print; --json has it.\n";
  }
  return text + '\n' + format_table(confusion, "lr");
}

std::string legend_of(const Score& score) {
  return fmt::format("The baseline is {}.{}\n", score.baseline_text(),
                     score.folds.empty() ? "" : " ± is the standard deviation over the folds.");
}

/// `training` adds a column of figures that are labelled as such.
std::string score_text(const Score& score, const Score* training = nullptr) {
  std::vector<TextRow> rows{
      {"", score.basis == Basis::given ? "model" : std::string(name_of(score.basis)), "baseline"}};
  if (training != nullptr) rows.front().emplace_back("training");
  for (const ScoreFigure& figure : figures_of(score.metrics.task)) {
    rows.push_back({std::string(figure.label), figure_text(score, figure),
                    figure.format(score.baseline.*figure.value)});
    if (training != nullptr) rows.back().push_back(figure_text(*training, figure));
  }
  std::string text =
      fmt::format("Scores for {} on {}, {}\n\n{}\n{}", in_quotes(score.outcomes.target.name),
                  counted(score.metrics.rows, "row"),
                  score.basis == Basis::given ? "as given" : score.basis_text(),
                  format_table(rows, "lr"), legend_of(score));
  if (training != nullptr || score.basis == Basis::training) {
    text += "The model learned from these rows, so its training figures flatter it.\n";
  } else if (score.basis == Basis::given) {
    text += "These figures are fair only if none of the rows was used in training.\n";
  }
  return text + classes_text(score);
}

struct EvaluateArguments {
  std::string model, path;
  LabelledData data;
  OutputChoice output;
  bool json = false;
};

void declare_evaluate(Command& command) {
  auto& given = command.state<EvaluateArguments>();
  add_model_argument(command, given.model);
  command.input("DATA", given.path, "Rows with their true answers");
  command.json_flag(given.json);
  given.output.add_option(command);
  given.data.add_options(command);
  command.details =
      "Each figure stands beside that of a baseline which ignores the features. If DATA is the "
      "training table, out-of-bag or cross-validated figures come first.";
  command.example("weald evaluate credit.weald new_customers.csv");
  command.run = [&given](Console& console) {
    const Model model = load_model(given.model, console);
    const std::size_t output = given.output.index_in(model.schema, console);
    const Evaluation evaluation =
        evaluate(model, given.data.read(model, given.path, console), console.control(), output);
    if (!given.json) {
      print(score_text(evaluation.leading(), evaluation.honest ? &evaluation.given : nullptr));
      return;
    }
    Json json = Json::object();
    if (evaluation.honest) json["honest"] = Json::parse(score_json(*evaluation.honest));
    json.update(Json::parse(score_json(evaluation.given)));
    print_json(json);
  };
}

struct CvArguments {
  TrainingData data;
  RecipeArguments recipe;
  std::vector<Algorithm> algorithms;
  FoldOptions folds;
  std::optional<std::string> group;
  bool json = false;

  Options options_for(Algorithm algorithm, const Dataset& rows) const;
  Dataset read(Console& console);
};

/// In a comparison, the options of ensembles go to the ensembles alone.
Options CvArguments::options_for(Algorithm algorithm, const Dataset& rows) const {
  Options options = recipe.options_for(rows);
  options.algorithm = algorithm;
  if (!is_ensemble(algorithm) && std::any_of(algorithms.begin(), algorithms.end(), is_ensemble)) {
    options.trees.reset();
    options.base.reset();
    options.bootstrap.reset();
    options.max_samples.reset();
    options.max_features.reset();
  }
  return options;
}

/// Reads the groups as one more feature, so that they lose the same rows, and then takes them out.
Dataset CvArguments::read(Console& console) {
  std::optional<Task> task;
  for (const Algorithm algorithm : algorithms) {
    recipe.options.algorithm = algorithm;
    if (!task) task = recipe.usual_task();
  }
  if (!group) return data.read(console, task);

  const auto is_group = [&](const std::string& name) {
    return fold_case(name) == fold_case(*group);
  };
  std::erase_if(data.columns.ignore, is_group);
  data.columns.categorical.push_back(*group);
  if (!data.columns.use.empty()) data.columns.use.push_back(*group);
  Dataset rows;
  try {
    rows = data.read(console, task);
  } catch (const OptionError& error) {
    if (error.complaint().starts_with("names " + in_quotes(*group))) {
      throw OptionError("group", error.complaint());
    }
    throw;
  }
  std::vector<Column> features = rows.features.columns();
  auto found = features.begin() +
               static_cast<std::ptrdiff_t>(rows.features.find(*group).value_or(features.size()));
  if (found == features.end()) {
    found = std::find_if(features.begin(), features.end(),
                         [&](const Column& column) { return is_group(column.name()); });
  }
  if (found == features.end()) {
    throw UsageError(
        fmt::format("--group names {}, which is the target or the weight; name the "
                    "column to predict with --target",
                    in_quotes(*group)));
  }
  folds.groups = *found;
  features.erase(found);
  if (features.empty())
    throw UsageError("--group takes the only feature, leaving none to learn from");
  rows.features = Table(std::move(features), rows.features.named());
  return rows;
}

std::string comparison_text(std::span<const Algorithm> algorithms, std::span<const Score> scores) {
  const Score& first = scores.front();
  std::vector<TextRow> rows{{"algorithm"}};
  for (const Algorithm algorithm : algorithms) rows.push_back({std::string(name_of(algorithm))});
  rows.push_back({"baseline"});
  for (const ScoreFigure& figure : figures_of(first.metrics.task)) {
    rows.front().emplace_back(figure.label);
    for (std::size_t i = 0; i < scores.size(); ++i)
      rows[i + 1].push_back(figure_text(scores[i], figure));
    rows.back().push_back(figure.format(first.baseline.*figure.value));
  }
  return fmt::format("Scores for {} on {}, {} on the same folds\n\n{}\n{}",
                     in_quotes(first.outcomes.target.name), counted(first.metrics.rows, "row"),
                     first.basis_text(), format_table(rows), legend_of(first));
}

void run_cv(CvArguments& given, Console& console) {
  if (given.algorithms.empty()) given.algorithms = {Algorithm::forest};
  given.folds.seed = given.recipe.options.seed;
  const Dataset data = given.read(console);
  std::vector<Score> scores;
  std::vector<Json> results;
  for (const Algorithm algorithm : given.algorithms) {
    scores.push_back(
        cross_validate(data, given.options_for(algorithm, data), given.folds, console.control()));
    results.push_back({{"algorithm", name_of(algorithm)}});
    results.back().update(Json::parse(score_json(scores.back())));
  }
  if (given.json) {
    // The first algorithm's figures are also at the top, where they are without a comparison.
    Json json = results.front();
    if (results.size() > 1) json["algorithms"] = results;
    print_json(json);
  } else {
    print(scores.size() > 1 ? comparison_text(given.algorithms, scores) : score_text(scores[0]));
  }
}

void declare_cv(Command& command) {
  auto& given = command.state<CvArguments>();
  command.input("DATA", given.data.path, "The table to learn from and test on");
  command.option("--folds", "N", given.folds.folds,
                 "How many [10, or all that a small table allows]");
  command.option("--repeats", "N", given.folds.repeats, "Deal the rows into folds so often [1]");
  command.option("--group", "COLUMN", given.group,
                 "Rows with the same value here stay in one fold; it is not a feature");
  command.option("--algorithm", "A,..", given.algorithms,
                 "forest, extra-trees, bagging, cart, c45 or id3; several are compared [forest]");
  command.json_flag(given.json);
  given.recipe.add_options(command);
  given.data.add_options(command);
  command.details =
      "Trains without each fold in turn, and scores the rows of that fold. Folds keep the table's "
      "mix of classes. In a comparison, the options of ensembles apply to the ensembles alone.";
  command.example("weald cv credit.csv --algorithm id3,c45,cart,forest");
  command.example("weald cv visits.csv --target relapse --group patient");
  command.run = [&given](Console& console) { run_cv(given, console); };
}

const Registration evaluate_command(Topic::judge, "evaluate", "Score a model on labelled rows",
                                    declare_evaluate);
const Registration cv_command(Topic::judge, "cv", "Cross-validate, and compare algorithms",
                              declare_cv);

}  // namespace
}  // namespace weald::cli
