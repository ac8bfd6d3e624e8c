#include <bit>
#include <numeric>

#include "store/block.h"

namespace weald::store {

inline double BlockReader::take_number(Series series) {
  const std::uint32_t code = streams_.codes[series].take();
  if (code == 0) return std::bit_cast<double>(streams_.literals[series].take());
  const std::vector<std::uint64_t>& pool = (*pools_)[series];
  require(code <= pool.size(), "a number is not in its pool");
  return std::bit_cast<double>(pool[code - 1]);
}

inline Split BlockReader::take_split(std::uint8_t tag) {
  Split split{.kind = static_cast<SplitKind>(tag & 3),
              .feature = streams_.features.take(),
              .missing = static_cast<Missing>(tag >> missing_shift & 7),
              .saw_missing = tag >> saw_missing_shift != 0};
  if (split.kind == SplitKind::threshold) {
    split.threshold = take_number(cut_series);
  } else if (split.kind == SplitKind::subset) {
    const std::span gaps = streams_.categories.take(streams_.lengths.take());
    std::partial_sum(gaps.begin(), gaps.end(), gaps.begin());
    split.categories = gaps;
  } else {
    split.branches = streams_.lengths.take();
    values_.clear();
    while (split.kind == SplitKind::value && values_.size() < split.branches) {
      values_.push_back(take_number(cut_series));
    }
    split.values = values_;
  }
  rules_.check(split);
  return split;
}

inline Summary BlockReader::take_summary(std::uint8_t tag) {
  Summary summary{.weight = take_number(weight_series),
                  .rows = take_number(row_series),
                  .entries = {&only_entry_, 1}};
  if (tag == one_class) {
    only_entry_ = {streams_.slots.take(), 1};
  } else if (tag == one_value) {
    only_entry_ = {0, take_number(value_series)};
  } else {
    require(tag == full_summary, "a node is of an unknown kind");
    summary.impurity = take_number(impurity_series);
    entries_.clear();
    for (const std::uint32_t slot : streams_.slots.take(streams_.lengths.take())) {
      entries_.push_back({slot, take_number(value_series)});
    }
    summary.entries = entries_;
  }
  rules_.check(summary);
  return summary;
}

// Flattened, so that splits and summaries stay in registers.
[[gnu::flatten]] void BlockReader::take_tree(Tree& tree) {
  tree.seed = streams_.seeds.take();
  const std::size_t nodes = streams_.sizes.take();
  const bool has_split_summaries = streams_.sizes.take() != 0;
  require(nodes <= streams_.tags.left(), "a tree is incomplete");
  tree.reserve(nodes);
  for (waiting_.assign(1, 0); !waiting_.empty();) {
    const NodeId id = waiting_.back();
    waiting_.pop_back();
    const std::uint8_t tag = streams_.tags.take();
    if (tag >= full_summary) {
      tree.set_leaf(id, take_summary(tag));
      continue;
    }
    const Split split = take_split(tag);
    require(tree.size() + split.child_count() <= nodes, "a tree has more nodes than it states");
    const NodeId first = tree.set_split(id, split);
    if (has_split_summaries) tree.set_split_summary(id, take_summary(streams_.tags.take()));
    for (NodeId child = split.child_count(); child-- > 0;) waiting_.push_back(first + child);
  }
  require(tree.size() == nodes, "a tree has fewer nodes than it states");
}

void BlockReader::take_sample(const Tree& tree, KeptTargets::Sample& sample) {
  const auto rows = streams_.kept_rows.take(streams_.sizes.take());
  sample.rows.assign(rows.begin(), rows.end());
  sample.weights.resize(rows.size());
  for (float& weight : sample.weights) weight = static_cast<float>(take_number(weight_series));
  check_sample(tree, sample, model_->kept.targets.size());
}

void BlockReader::read(std::string_view bytes, TreeRange trees) {
  ByteReader in(bytes);
  streams_.for_each([&](auto& stream) {
    unpacker_.take(in, stream.items);
    stream.next = stream.items.data();
  });
  for (std::size_t index = trees.first; index < trees.end; ++index) {
    take_tree(model_->trees[index]);
    if (!model_->kept.targets.empty())
      take_sample(model_->trees[index], model_->kept.samples[index]);
  }
  std::size_t unused = in.rest().size();
  streams_.for_each([&](const auto& stream) { unused += stream.left(); });
  require(unused == 0, "a block has items left over");
}

}  // namespace weald::store
