#include "explain/jury.h"

#include "base/team.h"
#include "model/sampler.h"

namespace weald {

Jury::Jury(const Model& model, const Dataset* training_data, const Control& control)
    : model_(&model), walkers_(model.trees.size()) {
  std::optional<Sampler> sampler;
  if (training_data != nullptr) {
    sampler.emplace(*training_data, model.options);
    out_of_bag_.resize(model.trees.size());
  }
  Team team(control);
  std::vector<std::vector<double>> weights(team.size());
  team.for_each(model.trees.size(), [&](std::size_t tree, std::size_t worker) {
    walkers_[tree].emplace(model, tree);
    if (!sampler) return;
    std::vector<double>& drawn = weights[worker];
    sampler->draw(model.trees[tree].seed, drawn);
    std::vector<std::uint64_t>& bits = out_of_bag_[tree];
    bits.resize((drawn.size() + 63) / 64);
    for (std::size_t row = 0; row < drawn.size(); ++row) {
      bits[row / 64] |= static_cast<std::uint64_t>(drawn[row] == 0) << row % 64;
    }
  });
}

std::vector<std::size_t> Jury::heard(std::vector<std::size_t> rows) const {
  std::erase_if(rows, [&](std::size_t row) {
    for (std::size_t tree = 0; tree < walkers_.size(); ++tree) {
      if (speaks(tree, row)) return false;
    }
    return true;
  });
  return rows;
}

}  // namespace weald
