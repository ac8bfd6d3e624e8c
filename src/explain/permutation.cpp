#include "explain/permutation.h"

#include <algorithm>
#include <optional>

#include "base/random.h"
#include "base/team.h"
#include "metrics/moments.h"
#include "metrics/ranking.h"
#include "weald/error.h"

namespace weald {
namespace {

// Every block streams all the trees through the cache, so larger trees call for larger blocks.
constexpr std::size_t block_bytes_per_node = 512;
constexpr std::size_t least_block_bytes = std::size_t{2} << 20;
constexpr std::size_t most_block_bytes = std::size_t{32} << 20;
constexpr std::size_t most_block_rows = 8192;
// The count of blocks is a multiple of this, and not of the threads, which must not change a sum.
constexpr std::size_t block_multiple = 8;

std::size_t divide_up(std::size_t count, std::size_t size) { return (count + size - 1) / size; }

}  // namespace

Shuffler::Shuffler(const Schema& schema, const Dataset& data, const std::vector<std::size_t>& rows,
                   const ShuffleOptions& options)
    : data_(&data), brier_(options.brier), task_(schema.task()) {
  if (options.repeats < 1) throw OptionError("repeats", "must be 1 or more");
  if (brier_ && task_ == Task::regression) throw OptionError("brier", "needs a classifier");
  if (rows.empty()) throw DataError("there are no rows with a target and a weight to score");

  const Dataset scored = Dataset{{}, data.targets, data.weights}.take(rows);
  for (std::size_t output = 0; output < schema.targets.size(); ++output) {
    const Moments moments = moments_of(scored.targets[output].to_vector(), scored.weights);
    const double whole = (task_ == Task::regression ? moments.squares : moments.weight) *
                         static_cast<double>(schema.targets.size());
    outputs_.push_back(
        {slots_of(schema, output), data.targets[output].to_vector(), whole > 0 ? 1 / whole : 0});
  }
  for (int repeat = 0; repeat < options.repeats; ++repeat) {
    std::vector<std::size_t> shuffled = rows;
    Random(derive_seed(~options.seed, repeat)).shuffle(std::span(shuffled));
    std::vector<std::size_t>& lender_of = lenders_.emplace_back(data.rows());
    for (std::size_t i = 0; i < rows.size(); ++i) lender_of[rows[i]] = shuffled[i];
  }
}

/// Up to a constant for each row, which cancels in a difference.
double Shuffler::loss(std::size_t row, std::span<const double> sums, double trees) const {
  double total = 0;
  for (const Output& output : outputs_) {
    const auto votes = sums.subspan(output.slots.first, output.slots.count);
    const double actual = output.actual[row];
    const auto add_square = [&](double error) { total += output.scale * error * error; };
    if (task_ == Task::regression) {
      add_square(votes[0] / trees - actual);
    } else if (brier_) {
      for (std::size_t slot = 0; slot < votes.size(); ++slot) {
        add_square(votes[slot] / trees - (static_cast<double>(slot) == actual ? 1 : 0));
      }
    } else if (static_cast<double>(answer_of(votes)) != actual) {
      total += output.scale;
    }
  }
  return data_->weights.empty() ? total : total * data_->weights[row];
}

void Shuffler::add_falls(const Swaps& swaps, std::span<const std::size_t> rows, std::size_t slots,
                         std::vector<double>& falls) const {
  std::vector<double> changed(slots);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::span answer(swaps.answer(row), slots);
    const double own_loss = loss(rows[row], answer, swaps.trees(row));
    for (std::size_t feature = 0; feature < data_->features.width(); ++feature) {
      for (std::size_t repeat = 0; repeat < lenders_.size(); ++repeat) {
        const double* change = swaps.change(row, feature, repeat);
        if (change == nullptr) continue;
        std::transform(answer.begin(), answer.end(), change, changed.begin(), std::plus{});
        falls[feature * lenders_.size() + repeat] +=
            loss(rows[row], changed, swaps.trees(row)) - own_loss;
      }
    }
  }
}

std::vector<double> Shuffler::falls(const Jury& jury, std::span<const std::size_t> rows,
                                    const Control& control) const {
  const Model& model = jury.model();
  const Table features = match_features(model.schema, data_->features);
  const std::size_t block_bytes = std::clamp(model.trees.front().size() * block_bytes_per_node,
                                             least_block_bytes, most_block_bytes);
  const std::size_t block_rows = std::clamp<std::size_t>(
      block_bytes / Swaps::bytes_per_row(model.schema, lenders_.size()), 1, most_block_rows);
  const std::size_t blocks =
      std::min(rows.size(), divide_up(rows.size(), block_rows * block_multiple) * block_multiple);

  Team team(control);
  team.begin_stage("shuffling columns", static_cast<double>(blocks * model.trees.size()));
  std::vector swaps(team.size(), Swaps(jury, features, lenders_));
  std::vector<double> falls(features.width() * lenders_.size());
  // Blocks run in waves, so that their sums can be added in order without keeping them all.
  const std::size_t wave = block_multiple * team.size();
  for (std::size_t first = 0; first < blocks; first += wave) {
    std::vector parts(std::min(wave, blocks - first), std::vector<double>(falls.size()));
    team.for_each(parts.size(), [&](std::size_t part, std::size_t worker) {
      const std::size_t start = (first + part) * rows.size() / blocks;
      const auto block = rows.subspan(start, (first + part + 1) * rows.size() / blocks - start);
      swaps[worker].begin_block(block);
      for (std::size_t tree = 0; tree < model.trees.size(); ++tree) {
        swaps[worker].add_tree(tree);
        team.advance(1);
      }
      add_falls(swaps[worker], block, model.schema.slots(), parts[part]);
    });
    for (const std::vector<double>& part : parts) {
      std::transform(falls.begin(), falls.end(), part.begin(), falls.begin(), std::plus{});
    }
  }
  return falls;
}

Shuffled Shuffler::total(std::span<const std::vector<double>> parts) const {
  Shuffled shuffled{"fall in accuracy", {}};
  if (brier_) shuffled.measure = "rise in Brier score";
  if (task_ == Task::regression) shuffled.measure = "fall in R²";
  const std::size_t repeats = lenders_.size();
  shuffled.falls.assign(data_->features.width(), std::vector<double>(repeats));
  for (const std::vector<double>& part : parts) {
    for (std::size_t i = 0; i < part.size(); ++i)
      shuffled.falls[i / repeats][i % repeats] += part[i];
  }
  return shuffled;
}

std::vector<double> Shuffled::means() const {
  std::vector<double> means(falls.size());
  std::transform(falls.begin(), falls.end(), means.begin(),
                 [](const std::vector<double>& repeats) { return moments_of(repeats).mean; });
  return means;
}

std::vector<double> Shuffled::spreads() const {
  std::vector<double> spreads(falls.size());
  std::transform(falls.begin(), falls.end(), spreads.begin(), standard_deviation);
  return spreads;
}

}  // namespace weald
