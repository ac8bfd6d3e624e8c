// The best split in two.
//
// Most columns are *plain*: their codes can go to the cut kernels as they are, all in one call.
// Any other column is first rewritten as *keys* along which a cut means what it should: full ranks,
// missing cells at one end or the other, or categories in order. The kernels take those too where
// they can, and the sweep takes the rest.
#include <algorithm>
#include <cstdlib>
#include <utility>

#include "kernels/cuts.h"
#include "split/category_order.h"
#include "split/finder.h"
#include "split/random_cuts.h"

namespace weald {
namespace {

// A coarse column that spans no more codes than this in a node is searched on its full ranks.
constexpr int narrow_span = 8;
// By luck alone, so many categories split about as well as a column of numbers does.
constexpr std::size_t free_categories = 8;

class BinaryFinder final : public Finder {
 public:
  explicit BinaryFinder(const Training& training)
      : table_(training.table),
        recipe_(training.recipe),
        has_kernels_(training.targets.outputs.size() == 1 && recipe_.monotonic.empty() &&
                     recipe_.criterion <= Criterion::squared_error),
        sweep_(recipe_.criterion, training.targets.outputs.size()),
        plain_columns_(recipe_.features_per_split),
        plain_features_(recipe_.features_per_split),
        cut_codes_(recipe_.features_per_split) {
    problem_.measure = recipe_.criterion == Criterion::gini      ? kernels::Measure::gini
                       : recipe_.criterion == Criterion::entropy ? kernels::Measure::entropy
                                                                 : kernels::Measure::variance;
    problem_.exact = recipe_.exact;
    problem_.only_given_cuts = recipe_.random_cuts;
    problem_.min_rows = limits_.min_rows = recipe_.min_leaf_rows;
    limits_.bounded = !recipe_.monotonic.empty();
  }

  bool start(NodeTargets& node, const NodeLimits& limits) override {
    if (node.size() < 2 * recipe_.min_leaf_rows || node.weight() < 2 * limits.min_leaf_weight) {
      return false;
    }
    node_ = &node;
    full_gain_ = -1;
    problem_.min_weight = limits_.min_weight = limits.min_leaf_weight;
    problem_.tolerance = limits_.tolerance = recipe_.exact ? node.tolerance() : 0;
    limits_.bounds = limits.bounds;
    problem_.whole_weights = limits.whole_weights;
    problem_.unit_weights = node.rows().unit_weights;
    problem_.size = node.size();
    problem_.weights = node.rows().weights;
    problem_.weight = node.weight();
    problem_.runs = node.runs();
    problem_.targets = node.outputs().front().values;
    problem_.mean = node.outputs().front().mean;
    problem_.scale = node.scale();
    kernel_span_ = has_kernels_ ? span_for_kernels() : 0;
    if (kernel_span_ > 0) cut_kernels_.prepare(problem_, scratch_);
    return true;
  }

  void search(Features features, CodeColumns columns, Random& random,
              std::vector<Candidate>& found) override {
    found_ = &found;
    random_ = &random;
    std::size_t plain = 0;
    for (std::size_t i = 0; i < features.size(); ++i) {
      if (is_plain(table_.levels(features[i]), columns[i])) {
        plain_columns_[plain] = columns[i];
        plain_features_[plain++] = features[i];
        continue;
      }
      // Of two that tie, the earlier column must be offered first.
      if (recipe_.exact) search_plain(std::exchange(plain, 0));
      search_keyed(features[i], columns[i]);
    }
    search_plain(plain);

    // Buckets and fixed point can hide the only cuts that the limits allow.
    const bool limited = recipe_.min_leaf_rows > 1 || limits_.min_weight > 0;
    const bool may_hide =
        !problem_.whole_weights || (limited && node_->size() > kernels::small_node);
    if (found.empty() && may_hide && kernel_span_ > 0 && !recipe_.random_cuts) {
      const std::size_t span = std::exchange(kernel_span_, 0);
      for (std::size_t i = 0; i < features.size(); ++i) search_keyed(features[i], columns[i]);
      kernel_span_ = span;
    }
  }

  Candidate* choose(std::span<Candidate> found) const override {
    Candidate* best = nullptr;
    for (Candidate& candidate : found) {
      if (best == nullptr || candidate.merit > best->merit + limits_.tolerance) best = &candidate;
    }
    return best;
  }

 private:
  /// The last key on the left, with what the sweep reports.
  struct KeyCut : SweptCut {
    std::uint32_t key = 0;
  };

  /// The widest span of keys that the kernels can search in this node.
  std::size_t span_for_kernels() const {
    constexpr std::size_t any = 0x10000;
    if (problem_.size <= kernels::small_node) return any;
    if (!recipe_.exact) return problem_.buckets() > 0 ? any : 0;
    return problem_.whole_weights && !problem_.runs.empty() ? problem_.buckets() : 0;
  }

  kernels::CodeRange range_of(const Code* codes) const {
    return row_kernels_.code_range(codes, node_->size());
  }

  /// Whether a coarse column must be searched on its full ranks.
  bool codes_hide_cuts(const Code* codes) const {
    if (recipe_.exact) {
      return node_->size() > kernels::small_node || row_kernels_.has_ties(codes, node_->size());
    }
    if (std::abs(codes[0] - codes[node_->size() - 1]) >= narrow_span) return false;
    const auto [low, high] = range_of(codes);
    return high - low < narrow_span;
  }

  bool is_plain(const Levels& levels, const Code* codes) const {
    if (kernel_span_ == 0 || levels.is_categorical()) return false;
    if (levels.is_coarse() && codes_hide_cuts(codes)) return false;
    if (!levels.has_missing() && levels.missing_code() <= kernel_span_) return true;
    const auto [low, high] = range_of(codes);
    return high != levels.missing_code() && static_cast<std::size_t>(high - low) < kernel_span_;
  }

  /// A fresh candidate in the place of the best so far, or null if that is no worse.
  Candidate* offer(std::uint32_t feature, double gain, double penalty = 0) {
    const double bar = found_->empty() ? -infinity : found_->back().merit + limits_.tolerance;
    if (!(gain - penalty > bar)) return nullptr;
    found_->clear();
    return &found_->emplace_back(
        Candidate{.gain = gain, .merit = gain - penalty, .feature = feature});
  }

  Missing heavier_side(double left_weight) const {
    return 2 * left_weight > node_->weight() ? Missing::first : Missing::second;
  }

  void search_plain(std::size_t count) {
    if (recipe_.random_cuts) count = draw_plain_cuts(count);
    if (count == 0) return;
    const kernels::Columns columns(plain_columns_.data(), count);
    const kernels::Cut cut =
        recipe_.random_cuts
            ? cut_kernels_.best_given_cut(problem_, scratch_, columns, cut_codes_.data())
            : cut_kernels_.best_cut(problem_, scratch_, columns);
    Candidate* candidate = offer(plain_features_[cut.column], cut.gain);
    if (candidate == nullptr) return;
    // An exact threshold lies between the rows' own values, which only ranks lead to.
    const int shift = recipe_.exact ? table_.levels(candidate->feature).shift() : 0;
    candidate->cuts_ranks = shift > 0;
    candidate->cut = ((cut.code + 1U) << shift) - 1;
    candidate->missing = heavier_side(cut.left_weight);
    if (recipe_.random_cuts) draw_threshold(*candidate);
  }

  void draw_threshold(Candidate& candidate) {
    const auto cut = static_cast<Code>(candidate.cut);
    candidate.threshold =
        random_threshold(table_.levels(candidate.feature), cut, cut + 1, *random_);
  }

  /// Drops the constant columns, and returns how many remain.
  std::size_t draw_plain_cuts(std::size_t count) {
    random_cuts_.clear();
    for (std::size_t i = 0; i < count; ++i) {
      const kernels::CodeRange range = range_of(plain_columns_[i]);
      if (range.low == range.high) continue;
      plain_columns_[random_cuts_.size()] = plain_columns_[i];
      plain_features_[random_cuts_.size()] = plain_features_[i];
      random_cuts_.emplace_back(table_.levels(plain_features_[i]), range, *random_);
    }
    RandomCut::locate(random_cuts_, cut_codes_.data());
    return random_cuts_.size();
  }

  void search_keyed(std::uint32_t feature, const Code* codes) {
    const Levels& levels = table_.levels(feature);
    const auto [low, high] = range_of(codes);
    if (low == high && !levels.is_coarse()) return;
    limits_.direction = limits_.bounded ? recipe_.monotonic[feature] : 0;
    const std::span cells(cells_.reserve(node_->size()), node_->size());
    if (levels.is_categorical()) {
      table_.fetch_ranks(feature, node_->rows().ids(), codes, cells.data());
      return search_categories(feature, cells);
    }
    std::copy_n(codes, cells.size(), cells.begin());
    kernels::RankRange known =
        high < levels.missing_code()
            ? kernels::RankRange{low, high + 1U}
            : row_kernels_.rank_range(cells.data(), cells.size(), levels.missing_code());
    const bool by_rank = levels.is_coarse() && (recipe_.exact || known.width() <= narrow_span);
    if (by_rank) {
      table_.fetch_ranks(feature, node_->rows().ids(), codes, cells.data());
      known = row_kernels_.rank_range(cells.data(), cells.size(), levels.missing_rank());
    }
    if (known.width() > 0)
      search_numbers(feature, cells, known, high == levels.missing_code(), by_rank);
  }

  void search_numbers(std::uint32_t feature, std::span<const std::uint32_t> cells,
                      kernels::RankRange known, bool has_missing, bool by_rank) {
    std::uint32_t* keys = keys_.reserve(cells.size());
    const auto consider = [&](const KeyCut& cut, std::uint32_t last_left, Missing side) {
      Candidate* candidate = offer(feature, cut.gain);
      if (candidate == nullptr) return candidate;
      candidate->cuts_ranks = by_rank;
      candidate->cut = std::min(last_left, known.end - 1);
      candidate->missing = has_missing ? side : heavier_side(cut.left_weight);
      candidate->saw_missing = has_missing;
      candidate->left_value = cut.left_value;
      candidate->right_value = cut.right_value;
      return candidate;
    };

    // Missing cells have no place in the order that a monotonic limit holds to.
    if (has_missing && limits_.direction != 0) {
      const int direction = std::exchange(limits_.direction, 0);
      for (std::size_t row = 0; row < cells.size(); ++row) keys[row] = cells[row] >= known.end;
      consider(best_cut(2), known.end - 1, Missing::second);
      limits_.direction = direction;
    }

    if (recipe_.random_cuts) {
      std::uint32_t last_left = known.low + random_->below(known.width() - 1);
      const bool by_value = !by_rank && known.width() > 1;
      if (by_value) {
        RandomCut drawn(table_.levels(feature), {Code(known.low), Code(known.end - 1)}, *random_);
        Code code = 0;
        RandomCut::locate({&drawn, 1}, &code);
        last_left = code;
      }
      const bool missing_first = known.width() > 1 && random_->below(2) == 0;
      for (std::size_t row = 0; row < cells.size(); ++row) {
        keys[row] = cells[row] > last_left && !(missing_first && cells[row] >= known.end);
      }
      Candidate* candidate =
          consider(best_cut(2), last_left, missing_first ? Missing::first : Missing::second);
      if (candidate != nullptr && by_value) draw_threshold(*candidate);
      return;
    }

    // Missing cells go more than a bucket from the others, so that they never share one.
    const std::uint32_t gap = has_missing ? known.width() / 16 + 2 : 0;
    const auto search_with_missing_at = [&](std::uint32_t missing_key, std::uint32_t offset) {
      for (std::size_t row = 0; row < cells.size(); ++row) {
        keys[row] = cells[row] < known.end ? cells[row] - known.low + offset : missing_key;
      }
      return best_cut(known.width() + gap);
    };
    const KeyCut last = search_with_missing_at(known.width() - 1 + gap, 0);
    consider(last, known.low + last.key, Missing::second);
    if (!has_missing || known.width() == 1) return;
    // Missing cells alone on the left is a split that was just tried, the other way round.
    const KeyCut first = search_with_missing_at(0, gap);
    const bool has_known_rows = first.key >= gap;
    if (has_known_rows) consider(first, known.low + first.key - gap, Missing::first);
  }

  void search_categories(std::uint32_t feature, std::span<const std::uint32_t> ranks) {
    const std::uint32_t missing = table_.levels(feature).missing_rank();
    order_.collect(ranks, missing + 1);
    const std::size_t count = order_.size();
    if (count < 2) return;
    recipe_.random_cuts ? order_.shuffle(*random_)
                        : order_.order_by_target(*node_, recipe_.exact, limits_);
    std::uint32_t* keys = keys_.reserve(ranks.size());
    order_.write_keys(keys);
    KeyCut cut;
    if (recipe_.random_cuts) {
      const auto last_left = static_cast<std::uint32_t>(random_->below(count - 1));
      for (std::size_t row = 0; row < ranks.size(); ++row) keys[row] = keys[row] > last_left;
      cut = best_cut(2);
      cut.key = last_left;
    } else {
      cut = best_cut(count);
    }
    Candidate* candidate = offer(feature, cut.gain, category_penalty(count));
    if (candidate == nullptr) return;

    // The categories listed are those on the side that missing and unseen values do not take.
    bool list_left = heavier_side(cut.left_weight) == Missing::second;
    for (std::size_t place = 0; place < count; ++place) {
      if (order_.rank_at(place) != missing) continue;
      candidate->saw_missing = true;
      list_left = place > cut.key;
    }
    for (std::size_t place = 0; place < count; ++place) {
      if ((place <= cut.key) == list_left) candidate->categories.push_back(order_.rank_at(place));
    }
    std::sort(candidate->categories.begin(), candidate->categories.end());
    candidate->kind = SplitKind::subset;
    candidate->missing = Missing::second;
  }

  /// Many categories fit noise well: with one for each row, perfectly. In an ensemble they give up
  /// the share of the node's impurity that luck explains, as in adjusted R-squared.
  double category_penalty(std::size_t count) {
    if (recipe_.exact || recipe_.random_cuts || count <= free_categories) return 0;
    if (full_gain_ < 0) full_gain_ = node_->full_gain();
    return full_gain_ * static_cast<double>(count - free_categories) /
           static_cast<double>(node_->size() - free_categories);
  }

  /// The best cut along `keys_`, which are below `span`.
  KeyCut best_cut(std::size_t span) {
    const std::span keys(keys_.data(), node_->size());
    if (span > kernel_span_) {
      const auto sorted = sorter_.sort(keys);
      const SweptCut cut = sweep_.best_cut(*node_, sorted, limits_);
      return {cut, cut.left_rows > 0 ? key_of(sorted[cut.left_rows - 1]) : 0};
    }
    Code* codes = narrowed_.reserve(keys.size() + 2 * kernels::row_block);
    std::copy(keys.begin(), keys.end(), codes);
    const Code* column = codes;
    const Code only_cut = 0;
    const kernels::Cut cut =
        span == 2 && !recipe_.exact
            ? cut_kernels_.best_given_cut(problem_, scratch_, {&column, 1}, &only_cut)
            : cut_kernels_.best_cut(problem_, scratch_, {&column, 1});
    return {{.gain = cut.gain, .left_weight = cut.left_weight}, cut.code};
  }

  const CodedTable& table_;
  const Recipe& recipe_;
  const kernels::RowKernels& row_kernels_ = kernels::row_kernels();
  const kernels::CutKernels& cut_kernels_ = kernels::cut_kernels();
  bool has_kernels_;

  // The node and the call under way.
  NodeTargets* node_ = nullptr;
  kernels::CutProblem problem_;
  SweepLimits limits_;
  std::size_t kernel_span_ = 0;
  double full_gain_ = -1;
  std::vector<Candidate>* found_ = nullptr;
  Random* random_ = nullptr;

  kernels::CutScratch scratch_;
  RowSorter sorter_;
  Sweep sweep_;
  CategoryOrder order_;
  std::vector<const Code*> plain_columns_;
  std::vector<std::uint32_t> plain_features_;
  std::vector<RandomCut> random_cuts_;
  std::vector<Code> cut_codes_;
  Buffer<std::uint32_t> cells_, keys_;
  Buffer<Code> narrowed_;
};

}  // namespace

std::unique_ptr<Finder> make_binary_finder(const Training& training) {
  return std::make_unique<BinaryFinder>(training);
}

}  // namespace weald
