#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <optional>

#include "base/numbers.h"
#include "base/team.h"
#include "model/sampler.h"
#include "predict/key_block.h"
#include "predict/lockstep.h"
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
  const std::size_t bytes = std::clamp<std::size_t>(4 * tree_bytes, 128 << 10, 8 << 20);
  const std::size_t most = std::max<std::size_t>(bytes / row_bytes, 8);
  const std::size_t blocks = round_up((rows + most - 1) / most, workers);
  return (rows + blocks - 1) / blocks;
}

struct EveryWalk {
  bool operator()(std::size_t /*tree*/, std::size_t /*row*/) const { return true; }
};

/// Where a packed walk stopped.
template <class Cell>
struct Stop {
  std::size_t tree, row;
  NodeId id;
  std::optional<std::uint32_t> only_slot;  ///< Of a leaf that is wholly one class.
  Cell cell;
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
    walk(input, rows, control, is_wanted,
         [this, all = sums.values.data(), width = slots_](const auto& stop) {
           double* slots = all + stop.row * width;
           const Tree& tree = model.trees[stop.tree];
           if (stop.only_slot) {
             slots[*stop.only_slot] += 1;
           } else if (Entry scratch; tree.is_leaf(stop.id)) {
             for (const Entry& entry : tree.leaf(stop.id, scratch).entries)
               slots[entry.slot] += entry.value;
           } else {
             plain_[stop.tree].add_prediction(stop.id, stop.cell, slots);
           }
         });
    return sums;
  }

  Predictions mean(Input input, std::size_t rows, const Control& control) {
    Predictions predictions = sum(input, rows, control, EveryWalk());
    const auto trees = static_cast<double>(model.trees.size());
    for (double& value : predictions.values) value /= trees;
    return predictions;
  }

  std::vector<NodeId> leaves(const Table& table, const Control& control) {
    const std::size_t trees = model.trees.size();
    std::vector<NodeId> ids(table.rows() * trees);
    walk(&table, table.rows(), control, EveryWalk(), [&](const auto& stop) {
      ids[stop.row * trees + stop.tree] = plain_[stop.tree].last_node(stop.id, stop.cell);
    });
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

  /// Calls `finish` with a Stop for each wanted walk. A row's trees come in order.
  template <class Filter, class Finish>
  void walk(Input input, std::size_t rows, const Control& control, const Filter& is_wanted,
            const Finish& finish) {
    if (rows == 0) return;
    takes_floats_&& fits_float(input) ? walk(floats_, input, rows, control, is_wanted, finish)
                                      : walk(doubles_, input, rows, control, is_wanted, finish);
  }

  template <class Real, class Filter, class Finish>
  void walk(Packing<Real>& packing, Input input, std::size_t rows, const Control& control,
            const Filter& is_wanted, const Finish& finish) {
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
      walk_block(forest, block, first, count, team, is_wanted, finish);
      team.advance(static_cast<double>(count));
    });
  }

  template <class Real, class Filter, class Finish>
  static void walk_block(const PackedForest<Real>& forest, const KeyBlock<Real>& block,
                         std::size_t first, std::size_t count, Team& team, const Filter& is_wanted,
                         const Finish finish) {
    using Walks = Lockstep<Real>;
    Walks walks;
    std::array<std::uint32_t, Walks::capacity> walk_trees, walk_rows;
    const auto run = [&](std::size_t size) {
      walks.run(forest, block.has_missing(), size);
      for (std::size_t walk = 0; walk < size; ++walk) {
        const auto* node = walks.nodes[walk];
        const auto id = node == &Walks::standstill ? 0 : node - forest.trees[walk_trees[walk]].root;
        std::optional<std::uint32_t> slot;
        if (node->key >= forest.first_class_key) slot = node->key - forest.first_class_key;
        const auto cell = [&](std::size_t feature) {
          return block.cell(walks.rows[walk], feature);
        };
        finish(Stop<decltype(cell)>{walk_trees[walk], first + walk_rows[walk],
                                    static_cast<NodeId>(id), slot, cell});
      }
    };

    std::size_t size = 0;
    for (std::uint32_t tree = 0; tree < forest.trees.size(); ++tree) {
      const bool is_packed = forest.trees[tree].is_binary_on_missing || !block.has_missing();
      const auto* start = is_packed ? forest.trees[tree].root : &Walks::standstill;
      for (std::uint32_t row = 0; row < count; ++row) {
        walks.nodes[size] = start;
        walks.rows[size] = block.row(row);
        walk_trees[size] = tree;
        walk_rows[size] = row;
        size += is_wanted(tree, first + row) ? 1 : 0;
        if (size == Walks::capacity) run(std::exchange(size, 0));
      }
      if (count >= Walks::capacity) team.checkpoint();
    }
    if (size > 0) run(size);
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
  const Sampler sampler(data, model.options);
  std::vector<std::vector<std::uint64_t>> left_out(model.trees.size());
  {
    Team team(control);
    std::vector<std::vector<double>> weights(team.size());
    team.for_each(left_out.size(), [&](std::size_t tree, std::size_t worker) {
      sampler.draw(model.trees[tree].seed, weights[worker]);
      left_out[tree].resize(rows / 64 + 1);
      for (std::size_t row = 0; row < rows; ++row) {
        left_out[tree][row / 64] |= std::uint64_t{weights[worker][row] == 0} << row % 64;
      }
    });
  }
  std::vector<std::uint32_t> votes(rows);
  const Table matched = match_features(model.schema, data.features);
  Predictions predictions =
      engine_->sum(&matched, rows, control, [&](std::size_t tree, std::size_t row) {
        const auto is_out = static_cast<std::uint32_t>(left_out[tree][row / 64] >> row % 64 & 1);
        votes[row] += is_out;
        return is_out != 0;
      });
  for (std::size_t index = 0; index < predictions.values.size(); ++index) {
    const std::uint32_t count = votes[index / predictions.slots];
    predictions.values[index] = count > 0 ? predictions.values[index] / count : missing_cell;
  }
  return predictions;
}

}  // namespace weald
