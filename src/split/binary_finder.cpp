// The best split in two.
//
// Most columns are *plain*: their codes go to the cut kernels all in one call, as they are or, if
// some are missing, twice: with those last and first. Any other column is rewritten as *keys* along
// which a cut means what it should: full ranks, missing cells at one end, or categories in order.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <utility>

#include "split/category_order.h"
#include "split/cut_search.h"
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
        cuts_(training),
        plain_(2 * recipe_.features_per_split),
        plain_columns_(plain_.size()),
        cut_codes_(plain_.size()) {}

  bool start(NodeTargets& node, const NodeLimits& limits) override {
    if (node.size() < 2 * recipe_.min_leaf_rows || node.weight() < 2 * limits.min_leaf_weight) {
      return false;
    }
    node_ = &node;
    full_gain_ = -1;
    cuts_.start(node, limits);
    return true;
  }

  void search(Features features, CodeColumns columns, Random& random,
              std::vector<Candidate>& found) override {
    found_ = &found;
    random_ = &random;
    batch_size_ = features.size();
    for (std::size_t i = 0; i < features.size(); ++i) {
      if (add_if_plain(features[i], columns[i])) continue;
      // Of two that tie, the earlier column must be offered first.
      if (recipe_.exact) search_plain();
      search_keyed(features[i], columns[i]);
    }
    search_plain();

    if (found.empty() && cuts_.may_hide_cuts()) {
      cuts_.give_up_kernels();
      for (std::size_t i = 0; i < features.size(); ++i) search_keyed(features[i], columns[i]);
    }
  }

  Candidate* choose(std::span<Candidate> found) const override {
    Candidate* best = nullptr;
    for (Candidate& candidate : found) {
      if (best == nullptr || candidate.merit > best->merit + cuts_.limits().tolerance)
        best = &candidate;
    }
    return best;
  }

 private:
  /// What a column given to the kernels stands for.
  struct Plain {
    std::uint32_t feature = 0;
    bool has_missing = false;
    Missing side = Missing::second;
    kernels::CodeRange known{};
  };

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

  void add_plain(const Code* codes, const Plain& plain) {
    plain_columns_[plain_count_] = codes;
    plain_[plain_count_++] = plain;
  }

  bool add_if_plain(std::uint32_t feature, const Code* codes) {
    const Levels& levels = table_.levels(feature);
    const std::size_t span = cuts_.kernel_span();
    if (span == 0 || levels.is_categorical()) return false;
    if (levels.is_coarse() && codes_hide_cuts(codes)) return false;
    if (levels.has_missing() || levels.missing_code() > span) {
      const auto [low, high] = range_of(codes);
      if (high == levels.missing_code())
        return low == high || add_with_missing(feature, codes, low);
      if (static_cast<std::size_t>(high - low) >= span) return false;
    }
    add_plain(codes, {feature});
    return true;
  }

  bool add_with_missing(std::uint32_t feature, const Code* codes, Code low) {
    if (recipe_.random_cuts) return false;
    const Levels& levels = table_.levels(feature);
    const std::size_t stride = round_up(node_->size(), kernels::row_block);
    Code* last = placed_.reserve(2 * batch_size_ * stride) + plain_count_ * stride;
    Code* first = last + stride;
    const kernels::CodeRange known =
        row_kernels_.place_missing(codes, node_->size(), low, levels.missing_code(), last, first);
    const std::uint32_t width = known.high - known.low + 1U;
    if (width + kernels::missing_gap(width) > cuts_.kernel_span()) return false;
    if (levels.is_coarse() && width <= narrow_span) return false;
    add_plain(last, {feature, true, Missing::second, known});
    if (width > 1) add_plain(first, {feature, true, Missing::first, known});
    return true;
  }

  /// A fresh candidate in the place of the best so far, or null if that is no worse.
  Candidate* offer(std::uint32_t feature, double gain, double penalty = 0) {
    const double bar =
        found_->empty() ? -infinity : found_->back().merit + cuts_.limits().tolerance;
    if (!(gain - penalty > bar)) return nullptr;
    found_->clear();
    return &found_->emplace_back(
        Candidate{.gain = gain, .merit = gain - penalty, .feature = feature});
  }

  Missing heavier_side(double left_weight) const {
    return 2 * left_weight > node_->weight() ? Missing::first : Missing::second;
  }

  void search_plain() {
    std::size_t count = std::exchange(plain_count_, 0);
    if (recipe_.random_cuts) count = draw_plain_cuts(count);
    if (count == 0) return;
    const kernels::Columns columns(plain_columns_.data(), count);
    const kernels::Cut cut = recipe_.random_cuts ? cuts_.best_given_cut(columns, cut_codes_.data())
                                                 : cuts_.best_cut(columns);
    const Plain& plain = plain_[cut.column];
    Candidate* candidate = offer(plain.feature, cut.gain);
    if (candidate == nullptr) return;
    std::uint32_t code = cut.code;
    candidate->missing = heavier_side(cut.left_weight);
    if (plain.has_missing) {
      const auto [low, high] = plain.known;
      const std::uint32_t gap =
          plain.side == Missing::first ? kernels::missing_gap(high - low + 1U) : 0;
      // Missing cells alone on the left are said the other way round.
      candidate->missing = code < gap ? Missing::second : plain.side;
      candidate->saw_missing = true;
      code = code < gap ? high : std::min<std::uint32_t>(low + code - gap, high);
    }
    // An exact threshold lies between the rows' own values, which only ranks lead to.
    const int shift = recipe_.exact ? table_.levels(plain.feature).shift() : 0;
    candidate->cuts_ranks = shift > 0;
    candidate->cut = ((code + 1) << shift) - 1;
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
      plain_[random_cuts_.size()] = plain_[i];
      random_cuts_.emplace_back(table_.levels(plain_[i].feature), range, *random_);
    }
    RandomCut::locate(random_cuts_, cut_codes_.data());
    return random_cuts_.size();
  }

  void search_keyed(std::uint32_t feature, const Code* codes) {
    const Levels& levels = table_.levels(feature);
    if (levels.is_categorical() && search_few_categories(feature, codes)) return;
    const auto [low, high] = range_of(codes);
    if (low == high && !levels.is_coarse()) return;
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
    const std::span keys = cuts_.keys();
    const int direction = recipe_.monotonic.empty() ? 0 : recipe_.monotonic[feature];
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
    if (has_missing && direction != 0) {
      for (std::size_t row = 0; row < cells.size(); ++row) keys[row] = cells[row] >= known.end;
      consider(cuts_.best_cut_of_keys(2), known.end - 1, Missing::second);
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
      Candidate* candidate = consider(cuts_.best_cut_of_keys(2, direction), last_left,
                                      missing_first ? Missing::first : Missing::second);
      if (candidate != nullptr && by_value) draw_threshold(*candidate);
      return;
    }

    const std::uint32_t gap = has_missing ? kernels::missing_gap(known.width()) : 0;
    const auto search_with_missing_at = [&](std::uint32_t missing_key, std::uint32_t offset) {
      for (std::size_t row = 0; row < cells.size(); ++row) {
        keys[row] = cells[row] < known.end ? cells[row] - known.low + offset : missing_key;
      }
      return cuts_.best_cut_of_keys(known.width() + gap, direction);
    };
    const KeyCut last = search_with_missing_at(known.width() - 1 + gap, 0);
    consider(last, known.low + last.key, Missing::second);
    if (!has_missing || known.width() == 1) return;
    // Missing cells alone on the left is a split that was just tried, the other way round.
    const KeyCut first = search_with_missing_at(0, gap);
    const bool has_known_rows = first.key >= gap;
    if (has_known_rows) consider(first, known.low + first.key - gap, Missing::first);
  }

  /// Returns false if the general search is needed.
  bool search_few_categories(std::uint32_t feature, const Code* codes) {
    const Levels& levels = table_.levels(feature);
    const auto cut =
        cuts_.best_subset(codes, levels.missing_code() + (levels.has_missing() ? 1 : 0));
    if (!cut) return false;
    Candidate* candidate = offer(feature, cut->gain, category_penalty(cut->count));
    if (candidate == nullptr) return true;
    const std::uint64_t missing =
        levels.has_missing() ? std::uint64_t{1} << levels.missing_code() : 0;
    make_subset(*candidate, (cut->present & missing) != 0);
    const bool list_left = lists_left(*candidate, cut->left_weight, (cut->left & missing) != 0);
    candidate->category_bits = list_left ? cut->left : cut->present & ~cut->left;
    return true;
  }

  static void make_subset(Candidate& candidate, bool saw_missing) {
    candidate.kind = SplitKind::subset;
    candidate.missing = Missing::second;
    candidate.saw_missing = saw_missing;
  }

  /// The categories listed are those on the side that missing and unseen values do not take.
  bool lists_left(const Candidate& candidate, double left_weight, bool missing_is_left) const {
    return candidate.saw_missing ? !missing_is_left : heavier_side(left_weight) == Missing::second;
  }

  void search_categories(std::uint32_t feature, std::span<const std::uint32_t> ranks) {
    const std::uint32_t missing = table_.levels(feature).missing_rank();
    order_.collect(ranks, missing + 1);
    const std::size_t count = order_.size();
    if (count < 2) return;
    order_.order_by_target(*node_, recipe_.exact, cuts_.limits());
    const std::span keys = cuts_.keys();
    order_.write_keys(keys.data());
    KeyCut cut;
    if (recipe_.random_cuts) {
      const auto last_left = static_cast<std::uint32_t>(random_->below(count - 1));
      for (std::size_t row = 0; row < ranks.size(); ++row) keys[row] = keys[row] > last_left;
      cut = cuts_.best_cut_of_keys(2);
      cut.key = last_left;
    } else {
      cut = cuts_.best_cut_of_keys(count);
    }
    Candidate* candidate = offer(feature, cut.gain, category_penalty(count));
    if (candidate == nullptr) return;

    std::size_t missing_place = 0;
    while (missing_place < count && order_.rank_at(missing_place) != missing) ++missing_place;
    make_subset(*candidate, missing_place < count);
    const bool list_left = lists_left(*candidate, cut.left_weight, missing_place <= cut.key);
    for (std::size_t place = 0; place < count; ++place) {
      if ((place <= cut.key) == list_left) candidate->categories.push_back(order_.rank_at(place));
    }
    std::sort(candidate->categories.begin(), candidate->categories.end());
  }

  /// Many categories fit noise well: with one for each row, perfectly. In an ensemble they give up
  /// the share of the node's impurity that luck explains, as in adjusted R-squared. One cut through
  /// normal noise wins 2/pi of that, and less when it is spread over more classes.
  double category_penalty(std::size_t count) {
    if (recipe_.exact || count <= free_categories) return 0;
    if (full_gain_ < 0) full_gain_ = node_->full_gain();
    const double freedom = std::max(static_cast<double>(node_->runs().size()) - 1, 1.0);
    return 2 * std::numbers::inv_pi * full_gain_ / std::sqrt(freedom) *
           static_cast<double>(count - free_categories) /
           static_cast<double>(node_->size() - free_categories);
  }

  const CodedTable& table_;
  const Recipe& recipe_;
  const kernels::RowKernels& row_kernels_ = kernels::row_kernels();
  CutSearch cuts_;
  CategoryOrder order_;

  // The node and the call under way.
  NodeTargets* node_ = nullptr;
  double full_gain_ = -1;
  std::vector<Candidate>* found_ = nullptr;
  Random* random_ = nullptr;
  std::size_t batch_size_ = 0, plain_count_ = 0;

  std::vector<Plain> plain_;
  std::vector<const Code*> plain_columns_;
  std::vector<RandomCut> random_cuts_;
  std::vector<Code> cut_codes_;
  Buffer<Code> placed_;
  Buffer<std::uint32_t> cells_;
};

}  // namespace

std::unique_ptr<Finder> make_binary_finder(const Training& training) {
  return std::make_unique<BinaryFinder>(training);
}

}  // namespace weald
