#include <bit>
#include <utility>

#include "store/block.h"

namespace weald::store {
namespace {

SummaryTag tag_of(const Summary& summary) {
  if (summary.entries.size() != 1 || summary.impurity != 0) return full_summary;
  if (summary.entries.front().value == 1) return one_class;
  return summary.entries.front().slot == 0 ? one_value : full_summary;
}

}  // namespace

inline void BlockWriter::put_number(Series series, double number) {
  streams_.literals[series].put(std::bit_cast<std::uint64_t>(number));
}

void BlockWriter::put_split(const Split& split) {
  rules_.check(split);
  streams_.tags.put(static_cast<std::uint8_t>(static_cast<int>(split.kind) |
                                              static_cast<int>(split.missing) << missing_shift |
                                              int{split.saw_missing} << saw_missing_shift));
  streams_.features.put(split.feature);
  if (split.kind == SplitKind::threshold) {
    put_number(cut_series, split.threshold);
  } else if (split.kind == SplitKind::subset) {
    streams_.lengths.put(static_cast<std::uint32_t>(split.categories.size()));
    std::uint32_t previous = 0;
    for (const std::uint32_t category : split.categories) {
      streams_.categories.put(category - std::exchange(previous, category));
    }
  } else {
    streams_.lengths.put(split.branches);
    for (const double value : split.values) put_number(cut_series, value);
  }
}

void BlockWriter::put_summary(const Summary& summary) {
  rules_.check(summary);
  const SummaryTag tag = tag_of(summary);
  streams_.tags.put(tag);
  put_number(weight_series, summary.weight);
  put_number(row_series, summary.rows);
  if (tag == full_summary) {
    put_number(impurity_series, summary.impurity);
    streams_.lengths.put(static_cast<std::uint32_t>(summary.entries.size()));
  }
  for (const Entry& entry : summary.entries) {
    if (tag != one_value) streams_.slots.put(entry.slot);
    if (tag != one_class) put_number(value_series, entry.value);
  }
}

// Flattened, so that splits and summaries stay in registers.
[[gnu::flatten]] void BlockWriter::put_tree(const Tree& tree) {
  // A pass in the order of memory brings the tree into the cache far quicker than the walk would.
  std::size_t splits = 0;
  for (NodeId id = 0; id < tree.size(); ++id) splits += tree.is_leaf(id) ? 0 : 1;
  const auto make_room = [](auto& stream, std::size_t more) {
    stream.items.reserve(std::bit_ceil(stream.items.size() + more));
  };
  make_room(streams_.literals[cut_series], splits);
  make_room(streams_.literals[weight_series], tree.size() - splits);
  make_room(streams_.literals[row_series], tree.size() - splits);
  std::uint32_t nodes = 0;
  for (waiting_.assign(1, 0); !waiting_.empty(); ++nodes) {
    const NodeId id = waiting_.back();
    waiting_.pop_back();
    if (Entry scratch; tree.is_leaf(id)) {
      put_summary(tree.leaf(id, scratch));
      continue;
    }
    const Split split = tree.split(id);
    put_split(split);
    if (tree.stores_split_summaries()) put_summary(tree.split_summary(id));
    for (NodeId child = split.child_count(); child-- > 0;) {
      waiting_.push_back(tree.first_child(id) + child);
    }
  }
  streams_.seeds.put(tree.seed);
  streams_.sizes.put(nodes);
  streams_.sizes.put(tree.stores_split_summaries() ? 1 : 0);
}

void BlockWriter::put_trees(TreeRange trees) {
  streams_.for_each([](auto& stream) { stream.items.clear(); });
  const KeptTargets& kept = model_->kept;
  for (std::size_t index = trees.first; index < trees.end; ++index) {
    put_tree(model_->trees[index]);
    if (kept.targets.empty()) continue;
    const KeptTargets::Sample& sample = kept.samples[index];
    check_sample(model_->trees[index], sample, kept.targets.size());
    streams_.sizes.put(static_cast<std::uint32_t>(sample.rows.size()));
    for (const std::uint32_t row : sample.rows) streams_.kept_rows.put(row);
    for (const float weight : sample.weights) put_number(weight_series, weight);
  }
}

Pools BlockWriter::numbers_of(TreeRange trees) {
  put_trees(trees);
  Pools numbers;
  for (std::size_t series = 0; series < series_count; ++series) {
    numbers[series].swap(streams_.literals[series].items);
  }
  return numbers;
}

std::string BlockWriter::write(TreeRange trees, const BySeries<NumberMap>& codes) {
  put_trees(trees);
  for (std::size_t series = 0; series < series_count; ++series) {
    std::vector<std::uint64_t>& literals = streams_.literals[series].items;
    std::vector<std::uint32_t>& written = streams_.codes[series].items;
    written.assign(literals.size(), 0);
    if (codes[series].empty()) continue;
    std::size_t unpooled = 0;
    for (std::size_t i = 0; i < literals.size(); ++i) {
      if (i + rows_ahead < literals.size()) codes[series].prefetch(literals[i + rows_ahead]);
      written[i] = codes[series][literals[i]];
      literals[unpooled] = literals[i];
      unpooled += written[i] == 0 ? 1 : 0;
    }
    literals.resize(unpooled);
  }
  std::string bytes;
  streams_.for_each([&](const auto& stream) { packer_.put(bytes, stream.items); });
  return bytes;
}

}  // namespace weald::store
