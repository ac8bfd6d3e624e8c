#include "recipe.h"

#include <fmt/format.h>

#include "base/numbers.h"
#include "base/text.h"

namespace weald::cli {
namespace {

Amount parse_amount(std::string_view flag, std::string_view text) {
  if (text == "sqrt") return Amount::sqrt();
  if (text == "log2") return Amount::log2();
  if (text == "all") return 1.0;
  const bool is_percentage = text.ends_with('%');
  const auto number = parse_plain_number(text.substr(0, text.size() - (is_percentage ? 1 : 0)));
  if (!number) {
    throw UsageError(
        fmt::format("{} takes a count such as 5, or a share such as 0.3 or 30%, not {}", flag,
                    in_quotes(text)));
  }
  if (is_percentage) return *number / 100;
  const bool is_count = text.find_first_not_of("-0123456789") == std::string_view::npos;
  return {is_count ? Amount::Kind::count : Amount::Kind::fraction, *number};
}

void add_amount(Command& command, const char* flag, std::optional<Amount>& amount,
                const char* help) {
  command.custom(flag, "X", help,
                 [flag, &amount](const std::string& text) { amount = parse_amount(flag, text); });
}

void add_class_weights(const std::string& text, Options& options) {
  options.class_weights.resize(1);
  for (const std::string& pair : split_list(text)) {
    const std::size_t equals = pair.rfind('=');
    if (equals == std::string::npos) {
      throw UsageError("--class-weights takes CLASS=WEIGHT, not " + in_quotes(pair));
    }
    parse_value("--class-weights", pair.substr(equals + 1),
                options.class_weights.front()[pair.substr(0, equals)]);
  }
}

void add_ensemble_options(Command& command, Options& options) {
  command.heading("Ensembles");
  command.option("--trees", "N", options.trees, "How many trees [100]");
  command.option("--base", "A", options.base, "The kind of tree: cart, c45 or id3 [cart]");
  add_amount(command, "--max-features", options.max_features,
             "Features tried at each split: a count, a share (0.3), sqrt, log2 or all "
             "[sqrt in a classification forest]");
  add_amount(command, "--max-samples", options.max_samples,
             "Rows drawn for each tree: a count or a share [as many as there are]");
  command.either(options.bootstrap,
                 {"--bootstrap", true, "Each tree draws its rows [but for extra trees]"},
                 {"--no-bootstrap", false, "Each tree sees every row"});
}

void add_growth_options(Command& command, RecipeArguments& recipe) {
  Options& options = recipe.options;
  command.heading("Growing");
  command.option("--criterion", "C", options.criterion,
                 "CART: gini or entropy; squared-error, poisson or absolute-error");
  command.option("--max-depth", "N", options.max_depth, "Most tests on a path");
  command.option("--max-leaves", "N", options.max_leaves, "CART: most leaves, best splits first");
  add_amount(command, "--min-leaf", options.min_leaf,
             "Fewest rows in a leaf: a count or a share [1; 2 for C4.5]");
  add_amount(command, "--min-split", options.min_split, "Fewest rows in a node that is split [2]");
  command.option("--min-leaf-weight", "X", options.min_leaf_weight,
                 "CART: least share of the weight in a leaf");
  command.option("--min-impurity-decrease", "X", options.min_impurity_decrease,
                 "CART: least fall in impurity, weighted by the node's share of the tree");
  command.option("--min-gain", "BITS", options.min_gain, "ID3: the gain that a split must exceed");
  command.option("--increasing", "COLUMN,..", recipe.increasing,
                 "CART: the prediction never falls as these rise");
  command.option("--decreasing", "COLUMN,..", recipe.decreasing,
                 "CART: the prediction never rises as these rise");
  command.repeated("--class-weights", "CLASS=W,..", "Multiply these classes' row weights",
                   [&options](const std::string& text) { add_class_weights(text, options); });
  command.option("--balance", "B", options.balance,
                 "Even out the classes, over the `table` or in each tree's `sample` [none]");
}

void add_pruning_options(Command& command, Options& options) {
  command.heading("Pruning");
  command.option("--prune", "METHOD", options.prune,
                 "none, cv, error-based or reduced-error "
                 "[cv for cart from 50 rows up; error-based for c45; else none]");
  command.option("--prune-folds", "N", options.prune_folds, "Folds of cv [10]");
  command.option("--confidence", "X", options.confidence,
                 "Of error-based; a smaller one prunes more [0.25]");
  command.option("--holdout", "X", options.holdout,
                 "The share of rows that reduced-error keeps back [1/3]");
  command.option("--cp", "X", options.cp, "CART: cost-complexity by errors, as in rpart");
  command.option("--ccp-alpha", "X", options.ccp_alpha,
                 "CART: cost-complexity by impurity, as in scikit-learn");
}

void set_direction(const Table& features, const std::vector<std::string>& columns, int direction,
                   std::vector<int>& directions) {
  const char* flag = direction > 0 ? "--increasing" : "--decreasing";
  for (const std::string& column : columns) {
    const auto feature = features.find(column);
    if (!feature) {
      throw UsageError(fmt::format("{} names {}, which is not a feature", flag, in_quotes(column)));
    }
    directions.resize(features.width());
    if (directions[*feature] == -direction) {
      throw UsageError(in_quotes(column) + " cannot be both --increasing and --decreasing");
    }
    directions[*feature] = direction;
  }
}

}  // namespace

void RecipeArguments::add_options(Command& command) {
  command.heading("Options");
  command.option("--seed", "N", options.seed, "The same seed gives the same result [0]");
  add_ensemble_options(command, options);
  add_growth_options(command, *this);
  add_pruning_options(command, options);
}

std::optional<Task> RecipeArguments::usual_task() const {
  const Algorithm tree = options.base.value_or(options.algorithm);
  if (tree == Algorithm::id3 || tree == Algorithm::c45) return Task::classification;
  return std::nullopt;
}

Options RecipeArguments::options_for(const Dataset& data) const {
  Options chosen = options;
  set_direction(data.features, increasing, 1, chosen.monotonic);
  set_direction(data.features, decreasing, -1, chosen.monotonic);
  return chosen;
}

}  // namespace weald::cli
