#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <optional>

#include "base/numbers.h"
#include "base/team.h"
#include "model/out_of_bag.h"
#include "model/sampler.h"
#include "predict/block_walk.h"
#include "predict/plain_walk.h"
#include "weald/error.h"
#include "weald/predict.h"

namespace weald {
namespace {

// Fewer walks than this are over before a second thread has started.
constexpr std::size_t least_shared_walks = std::size_t{1} << 14;

/// Each tree is brought into the cache once for each block of rows, and a block is read once for
/// each tree. So large trees want large blocks, and small trees want blocks that stay in the cache.
std::size_t rows_per_block(std::size_t rows, std::size_t row_bytes, std::size_t tree_bytes,
                           std::size_t workers) {
  const std::size_t bytes = std::clamp<std::size_t>(4 * tree_bytes, 32 << 10, 8 << 20);
  const std::size_t most = std::max<std::size_t>(bytes / row_bytes, 8);
  const std::size_t blocks = round_up((rows + most - 1) / most, workers);
  return (rows + blocks - 1) / blocks;
}

struct EveryWalk {
  bool operator()(std::size_t /*tree*/, std::size_t /*row*/) const { return true; }
};

/// Adds up each row's predictions.
struct SumSink {
  static constexpr bool adds_leaves = true;
  const std::deque<PlainWalk>& trees;
  double* sums;
  std::size_t slots;

  void add(std::size_t row, std::size_t slot, double value) const {
    sums[row * slots + slot] += value;
  }
  template <class Cell>
  void finish(std::size_t tree, std::size_t row, NodeId id, const Cell& cell) const {
    trees[tree].add_prediction(id, cell, sums + row * slots);
  }
};

/// Notes where each row ends in each tree.
struct NodeSink {
  static constexpr bool adds_leaves = false;
  const std::deque<PlainWalk>& trees;
  NodeId* ids;

  template <class Cell>
  void finish(std::size_t tree, std::size_t row, NodeId id, const Cell& cell) const {
    ids[row * trees.size() + tree] = trees[tree].last_node(id, cell);
  }
};

bool fits_float(Input input) {
  if (const auto* table = std::get_if<const Table*>(&input)) {
    return std::all_of((*table)->columns().begin(), (*table)->columns().end(),
                       [](const Column& column) { return column.fits_float(); });
  }
  const auto* matrix = std::get_if<const Matrix*>(&input);
  return std::holds_alternative<const float*>(matrix ? (*matrix)->data
                                                     : std::get<const SparseMatrix*>(input)->data);
}

}  // namespace

class Predictor::Engine {
 public:
  explicit Engine(const Model& model)
      : model(model),
        is_all_numbers(std::none_of(model.schema.features.begin(), model.schema.features.end(),
                                    [](const Field& field) { return field.is_categorical(); })),
        slots_(model.schema.slots()),
        takes_floats_(PackedForest<float>::can_hold(model)) {
    if (model.trees.empty()) throw ModelError("the model has no trees");
    for (std::size_t tree = 0; tree < model.trees.size(); ++tree) plain_.emplace_back(model, tree);
  }

  /// For each row, the sum of the predictions of the trees that `is_wanted(tree, row)`.
  template <class Filter>
  Predictions sum(Input input, std::size_t rows, const Control& control, const Filter& is_wanted) {
    Predictions sums{slots_, std::vector<double>(rows * slots_)};
    walk(input, rows, control, is_wanted, SumSink{plain_, sums.values.data(), slots_});
    return sums;
  }

  Predictions mean(Input input, std::size_t rows, const Control& control) {
    Predictions predictions = sum(input, rows, control, EveryWalk());
    const auto trees = static_cast<double>(model.trees.size());
    for (double& value : predictions.values) value /= trees;
    return predictions;
  }

  std::vector<NodeId> leaves(const Table& table, const Control& control) {
    std::vector<NodeId> ids(table.rows() * model.trees.size());
    walk(&table, table.rows(), control, EveryWalk(), NodeSink{plain_, ids.data()});
    return ids;
  }

  void check_width(std::size_t columns) const {
    if (columns == model.schema.features.size()) return;
    throw DataError(fmt::format("the matrix has {} columns, but the model takes {}", columns,
                                model.schema.features.size()));
  }

  const Model& model;
  const bool is_all_numbers;

 private:
  template <class Real>
  struct Packing {
    std::once_flag done;
    std::optional<PackedForest<Real>> forest;
  };

  template <class Filter, class Sink>
  void walk(Input input, std::size_t rows, const Control& control, const Filter& is_wanted,
            const Sink& sink) {
    if (rows == 0) return;
    takes_floats_&& fits_float(input) ? walk(floats_, input, rows, control, is_wanted, sink)
                                      : walk(doubles_, input, rows, control, is_wanted, sink);
  }

  template <class Real, class Filter, class Sink>
  void walk(Packing<Real>& packing, Input input, std::size_t rows, const Control& control,
            const Filter& is_wanted, const Sink& sink) {
    std::call_once(packing.done, [&] {
      Team packers({.threads = control.threads});
      packing.forest.emplace(model, packers);
    });
    const PackedForest<Real>& forest = *packing.forest;
    const bool is_small = rows * model.trees.size() < least_shared_walks;
    Team team(is_small ? Control{.threads = 1} : control);
    const std::size_t step = rows_per_block(rows, model.schema.features.size() * sizeof(Real),
                                            forest.bytes_per_tree, team.size());
    std::vector<std::optional<KeyBlock<Real>>> blocks(team.size());
    team.begin_stage("predicting", static_cast<double>(rows));
    team.for_each((rows + step - 1) / step, [&](std::size_t task, std::size_t worker) {
      auto& block =
          blocks[worker] ? *blocks[worker] : blocks[worker].emplace(model.schema, forest.mirror);
      const std::size_t first = task * step;
      const std::size_t count = std::min(step, rows - first);
      block.load(input, first, count);
      BlockWalk(forest, block, first, is_wanted, sink).walk(count, team);
      team.advance(static_cast<double>(count));
    });
  }

  std::size_t slots_;
  bool takes_floats_;
  Packing<float> floats_;
  Packing<double> doubles_;
  std::deque<PlainWalk> plain_;
};

std::size_t likeliest(std::span<const double> probabilities) {
  return std::max_element(probabilities.begin(), probabilities.end()) - probabilities.begin();
}

Predictor::Predictor(const Model& model) : engine_(std::make_unique<Engine>(model)) {}
Predictor::~Predictor() = default;
Predictor::Predictor(Predictor&&) noexcept = default;
Predictor& Predictor::operator=(Predictor&&) noexcept = default;

Predictions Predictor::predict(const Table& table, const Control& control) const {
  const Table matched = match_features(engine_->model.schema, table);
  return engine_->mean(&matched, matched.rows(), control);
}

Predictions Predictor::predict(const Matrix& matrix, const Control& control) const {
  engine_->check_width(matrix.columns);
  if (!engine_->is_all_numbers) return predict(Table::view(matrix), control);
  return engine_->mean(&matrix, matrix.rows, control);
}

Predictions Predictor::predict(const SparseMatrix& by_row, const Control& control) const {
  engine_->check_width(by_row.columns);
  if (!engine_->is_all_numbers) {
    throw DataError("a model with categorical features takes a table or a dense matrix");
  }
  return engine_->mean(&by_row, by_row.rows, control);
}

std::vector<NodeId> Predictor::leaves(const Table& table, const Control& control) const {
  return engine_->leaves(match_features(engine_->model.schema, table), control);
}

Predictions Predictor::out_of_bag(const Dataset& data, const Control& control) const {
  const Model& model = engine_->model;
  if (!uses_bootstrap(model.options)) {
    throw ModelError("out-of-bag figures need an ensemble that draws bootstrap samples");
  }
  if (data.rows() != model.training_rows || fingerprint_of(data) != model.fingerprint) {
    throw DataError("out-of-bag figures need the very rows that the model was trained on");
  }
  const std::size_t rows = data.rows();
  const OutOfBag left_out(model, data, control);
  std::vector<std::uint32_t> votes(rows);
  const Table matched = match_features(model.schema, data.features);
  Predictions predictions =
      engine_->sum(&matched, rows, control, [&](std::size_t tree, std::size_t row) {
        const bool is_out = left_out.has(tree, row);
        votes[row] += is_out ? 1 : 0;
        return is_out;
      });
  for (std::size_t index = 0; index < predictions.values.size(); ++index) {
    const std::uint32_t count = votes[index / predictions.slots];
    predictions.values[index] = count > 0 ? predictions.values[index] / count : missing_cell;
  }
  return predictions;
}

}  // namespace weald
