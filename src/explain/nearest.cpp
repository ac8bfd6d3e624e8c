#include <algorithm>
#include <numeric>

#include "base/team.h"
#include "weald/error.h"
#include "weald/explain.h"
#include "weald/predict.h"

namespace weald {
namespace {

/// For one tree, the rows that end in each node.
class RowsByLeaf {
 public:
  RowsByLeaf() = default;
  RowsByLeaf(const Model& model, std::size_t tree, std::span<const NodeId> leaves)
      : starts_(model.trees[tree].size() + 1), rows_(leaves.size() / model.trees.size()) {
    const auto leaf_of = [&](std::size_t row) { return leaves[row * model.trees.size() + tree]; };
    for (std::size_t row = 0; row < rows_.size(); ++row) ++starts_[leaf_of(row)];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (std::size_t row = rows_.size(); row-- > 0;) {
      rows_[--starts_[leaf_of(row)]] = static_cast<std::uint32_t>(row);
    }
  }

  std::span<const std::uint32_t> operator[](NodeId leaf) const {
    return std::span(rows_).subspan(starts_[leaf], starts_[leaf + 1] - starts_[leaf]);
  }

 private:
  std::vector<std::uint32_t> starts_, rows_;
};

/// `shared` counts leaves by row. It is all zeros before and after.
std::vector<Neighbour> nearest_to(std::span<const NodeId> leaves, std::span<const RowsByLeaf> index,
                                  std::size_t count, std::vector<std::uint32_t>& shared) {
  std::vector<std::uint32_t> met;
  for (std::size_t tree = 0; tree < index.size(); ++tree) {
    for (const std::uint32_t row : index[tree][leaves[tree]]) {
      if (shared[row]++ == 0) met.push_back(row);
    }
  }
  for (std::uint32_t row = 0; met.size() < count && row < shared.size(); ++row) {
    if (shared[row] == 0) met.push_back(row);
  }
  std::vector<std::uint32_t> best(std::min(count, met.size()));
  std::partial_sort_copy(met.begin(), met.end(), best.begin(), best.end(),
                         [&](std::uint32_t a, std::uint32_t b) {
                           return shared[a] != shared[b] ? shared[a] > shared[b] : a < b;
                         });
  std::vector<Neighbour> neighbours;
  neighbours.reserve(best.size());
  for (const std::uint32_t row : best) {
    neighbours.push_back({row, shared[row] / static_cast<double>(index.size())});
  }
  for (const std::uint32_t row : met) shared[row] = 0;
  return neighbours;
}

}  // namespace

std::vector<std::vector<Neighbour>> nearest_rows(const Model& model, const Table& table,
                                                 const Table& among, int count,
                                                 const Control& control) {
  if (count < 1) throw OptionError("count", "must be 1 or more");
  const std::size_t trees = model.trees.size();
  const Predictor predictor(model);
  const std::vector<NodeId> leaves = predictor.leaves(table, control);
  const std::vector<NodeId> leaves_among = predictor.leaves(among, control);

  Team team(control);
  team.begin_stage("comparing rows", static_cast<double>(table.rows()));
  std::vector<RowsByLeaf> index(trees);
  team.for_each(trees, [&](std::size_t tree, std::size_t) {
    index[tree] = RowsByLeaf(model, tree, leaves_among);
  });
  std::vector<std::vector<Neighbour>> nearest(table.rows());
  std::vector<std::vector<std::uint32_t>> shared(team.size());
  team.for_each(table.rows(), [&](std::size_t row, std::size_t worker) {
    shared[worker].resize(among.rows());
    nearest[row] =
        nearest_to(std::span(leaves).subspan(row * trees, trees), index, count, shared[worker]);
    team.advance(1);
  });
  return nearest;
}

}  // namespace weald
