// Quantile regression forests (Meinshausen, 2006): each tree spreads a unit of weight over the
// training rows that share the new row's leaf, and the quantiles are those of the weighted targets.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/team.h"
#include "weald/error.h"
#include "weald/explain.h"
#include "weald/predict.h"

namespace weald {
namespace {

// With fewer, 90% intervals covered under 85% of new rows. A small sample pools a fifth at most.
constexpr std::size_t usual_min_rows = 40;
constexpr std::size_t fewest_pools = 5;
constexpr std::size_t rows_per_task = 32;

/// A stretch of a tree's kept sample.
struct Stretch {
  std::uint32_t start = 0;
  std::uint32_t rows = 0;
};

/// For each node, the rows that speak for it. The sample is in preorder, so a subtree's are
/// adjacent.
std::vector<Stretch> neighbourhoods(const Tree& tree, const KeptTargets::Sample& sample,
                                    std::uint32_t min_rows) {
  std::vector<Stretch> stretches(tree.size());
  for (auto id = static_cast<NodeId>(tree.size()); id-- > 0;) {
    if (Entry scratch; tree.is_leaf(id)) {
      stretches[id].rows = static_cast<std::uint32_t>(tree.leaf(id, scratch).rows);
    }
    for (NodeId child = 0; child < tree.child_count(id); ++child) {
      stretches[id].rows += stretches[tree.first_child(id) + child].rows;
    }
  }
  if (stretches[0].rows != sample.rows.size() || sample.rows.empty()) {
    throw ModelError("the model's kept targets do not match its trees; train it again");
  }
  for (NodeId id = 0; id < tree.size(); ++id) {
    std::uint32_t start = stretches[id].start;
    for (NodeId child = 0; child < tree.child_count(id); ++child) {
      Stretch& stretch = stretches[tree.first_child(id) + child];
      stretch.start = std::exchange(start, start + stretch.rows);
    }
  }
  for (NodeId id = 0; id < tree.size(); ++id) {
    for (NodeId child = 0; child < tree.child_count(id); ++child) {
      Stretch& stretch = stretches[tree.first_child(id) + child];
      if (stretch.rows < min_rows) stretch = stretches[id];
    }
  }
  return stretches;
}

/// The weights that the trees give to the training rows, for one new row at a time.
class Distribution {
 public:
  explicit Distribution(std::span<const double> targets)
      : targets_(targets), weights_(targets.size()) {}

  void add(const KeptTargets::Sample& sample, Stretch stretch) {
    const auto rows = std::span(sample.rows).subspan(stretch.start, stretch.rows);
    const auto weights = std::span(sample.weights).subspan(stretch.start, stretch.rows);
    const double scale = 1 / std::accumulate(weights.begin(), weights.end(), 0.0);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (weights_[rows[i]] == 0) met_.emplace_back(targets_[rows[i]], rows[i]);
      weights_[rows[i]] += weights[i] * scale;
    }
  }

  /// Writes the least targets at which the weight reaches each share, and starts afresh.
  void take_quantiles(std::span<const double> shares, double* out) {
    std::sort(met_.begin(), met_.end());
    reached_.clear();
    double total = 0;
    for (const auto& [target, row] : met_) {
      reached_.push_back(total += std::exchange(weights_[row], 0));
    }
    for (const double share : shares) {
      // Rounding must not push a share that is met exactly on to the next target.
      const double needed = share * total * (1 - 1e-12);
      const auto found = std::lower_bound(reached_.begin(), reached_.end() - 1, needed);
      *out++ = met_[found - reached_.begin()].first;
    }
    met_.clear();
  }

 private:
  std::span<const double> targets_;
  std::vector<double> weights_, reached_;
  std::vector<std::pair<double, std::uint32_t>> met_;
};

void check_request(const Model& model, std::span<const double> quantiles, int min_rows) {
  if (model.task() != Task::regression || model.schema.targets.size() != 1) {
    throw ModelError("quantiles need a regression model with one target");
  }
  if (model.kept.targets.empty() || model.kept.samples.size() != model.trees.size()) {
    throw ModelError(
        "quantiles need the training targets, which this model did not keep; train it again with "
        "--keep-targets (keep_targets=True in Python)");
  }
  for (const double quantile : quantiles) {
    if (quantile >= 0 && quantile <= 1) continue;
    throw OptionError("quantiles", fmt::format("must be from 0 to 1, not {}", quantile));
  }
  if (min_rows < 1) throw OptionError("min_rows", "must be 1 or more");
}

}  // namespace

std::vector<double> predict_quantiles(const Model& model, const Table& table,
                                      std::span<const double> quantiles, const Control& control,
                                      const QuantileOptions& options) {
  check_request(model, quantiles, options.min_rows.value_or(1));
  const std::size_t trees = model.trees.size();
  const std::vector<NodeId> leaves = Predictor(model).leaves(table, control);

  Team team(control);
  const std::size_t tasks = (table.rows() + rows_per_task - 1) / rows_per_task;
  team.begin_stage("finding quantiles", static_cast<double>(tasks));
  std::vector<std::vector<Stretch>> stretches(trees);
  team.for_each(trees, [&](std::size_t tree, std::size_t) {
    const KeptTargets::Sample& sample = model.kept.samples[tree];
    const auto usual =
        static_cast<int>(std::min(usual_min_rows, sample.rows.size() / fewest_pools));
    stretches[tree] = neighbourhoods(model.trees[tree], sample, options.min_rows.value_or(usual));
  });
  std::vector<double> values(table.rows() * quantiles.size());
  std::vector distributions(team.size(), Distribution(model.kept.targets));
  team.for_each(tasks, [&](std::size_t task, std::size_t worker) {
    const std::size_t end = std::min(table.rows(), (task + 1) * rows_per_task);
    for (std::size_t row = task * rows_per_task; row < end; ++row) {
      for (std::size_t tree = 0; tree < trees; ++tree) {
        distributions[worker].add(model.kept.samples[tree],
                                  stretches[tree][leaves[row * trees + tree]]);
      }
      distributions[worker].take_quantiles(quantiles, values.data() + row * quantiles.size());
    }
    team.advance(1);
  });
  return values;
}

}  // namespace weald
