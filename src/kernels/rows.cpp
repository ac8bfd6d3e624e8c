#include "kernels/rows.h"

#include <bit>

#include "kernels/instruction_set.h"
#include "kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/compress-inl.h"
#include "kernels/lanes-inl.h"
#include "kernels/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weald::kernels::HWY_NAMESPACE {
namespace {

using Doubles = Tag<double>;

/// A sum kept in eight stripes whatever the vector width, so that it always rounds the same way.
class StripedSum {
 public:
  static constexpr std::size_t stripes = 8;
  static constexpr std::size_t lanes = hn::MaxLanes(Doubles());

  HWY_INLINE StripedSum() {
    for (auto& part : parts_) part = hn::Zero(Doubles());
  }
  HWY_INLINE void add(std::size_t stripe, hn::Vec<Doubles> terms) {
    parts_[stripe / lanes] = hn::Add(parts_[stripe / lanes], terms);
  }
  HWY_INLINE double total() const {
    HWY_ALIGN double sums[stripes];
    for (std::size_t i = 0; i < stripes; i += lanes) hn::Store(parts_[i / lanes], {}, sums + i);
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) +
           ((sums[1] + sums[5]) + (sums[3] + sums[7]));
  }

 private:
  hn::Vec<Doubles> parts_[stripes / lanes];
};

/// The values from `index` on, with zeros past `size`.
HWY_INLINE hn::Vec<Doubles> load_live(const double* values, std::size_t index, std::size_t size) {
  const Doubles d;
  return hn::IfThenElseZero(live_lanes(d, size - HWY_MIN(index, size)),
                            hn::LoadU(d, values + index));
}

HWY_INLINE double sum_of(const double* values, std::size_t size) {
  StripedSum sum;
  for (std::size_t i = 0; i < size; i += StripedSum::stripes) {
    for (std::size_t stripe = 0; stripe < StripedSum::stripes; stripe += StripedSum::lanes) {
      sum.add(stripe, load_live(values, i + stripe, size));
    }
  }
  return sum.total();
}

Moments sum_moments(const double* targets, const double* weights, std::size_t size) {
  const Doubles d;
  const auto first = hn::Set(d, targets[0]);
  StripedSum weight, offset, absolute_offset;
  for (std::size_t i = 0; i < size; i += StripedSum::stripes) {
    for (std::size_t stripe = 0; stripe < StripedSum::stripes; stripe += StripedSum::lanes) {
      const auto row_weights = load_live(weights, i + stripe, size);
      const auto offsets =
          hn::Mul(row_weights, hn::Sub(load_live(targets, i + stripe, size), first));
      weight.add(stripe, row_weights);
      offset.add(stripe, offsets);
      absolute_offset.add(stripe, hn::Abs(offsets));
    }
  }
  return {weight.total(), offset.total(), absolute_offset.total()};
}

std::size_t find_runs(const RowArrays& rows, std::size_t size, ClassRun* runs) {
  const Code* labels = rows.labels;
  const Tag<Code> d;
  std::size_t count = 0;
  std::uint32_t begin = 0;
  const auto end_run = [&](std::size_t end) HWY_ATTR {
    runs[count++] = {static_cast<std::uint32_t>(end), labels[begin],
                     rows.unit_weights ? static_cast<double>(end - begin)
                                       : sum_of(rows.weights + begin, end - begin)};
    begin = static_cast<std::uint32_t>(end);
  };
  for (std::size_t i = 0; i + 1 < size; i += hn::Lanes(d)) {
    const auto same = hn::Eq(hn::LoadU(d, labels + i), hn::LoadU(d, labels + i + 1));
    std::uint64_t changes = bits_of(d, hn::AndNot(same, live_lanes(d, size - 1 - i)));
    for (; changes != 0; changes &= changes - 1) end_run(i + std::countr_zero(changes) + 1);
  }
  end_run(size);
  return count;
}

MarkedRows mark_up_to(const Code* codes, std::size_t size, Code cut, Code also,
                      std::uint64_t* marks) {
  const Tag<Code> d;
  auto below = hn::Zero(d);
  auto above = hn::Set(d, 0xFFFF);
  std::uint32_t count = 0;
  std::uint64_t word = 0;
  for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
    const auto block = hn::LoadU(d, codes + i);
    const auto live = live_lanes(d, size - i);
    const auto right = hn::And(hn::Gt(block, hn::Set(d, cut)), live);
    const auto left = hn::AndNot(right, live);
    below = hn::Max(below, hn::IfThenElseZero(left, block));
    above = hn::IfThenElse(right, hn::Min(above, block), above);
    const std::uint64_t bits =
        bits_of(d, hn::Or(left, hn::And(hn::Eq(block, hn::Set(d, also)), live)));
    count += std::popcount(bits);
    word = (i % 64 == 0 ? 0 : word) | bits << (i % 64);
    marks[i / 64] = word;
  }
  const CodeRange next_to_cut = extremes(above, below);
  return {count, next_to_cut.high, next_to_cut.low};
}

template <class D, class T>
HWY_INLINE void move_marked(D d, const std::uint64_t* marks, std::uint64_t flip, std::size_t size,
                            T* from, T* to) {
  constexpr std::size_t lanes = hn::MaxLanes(D());
  constexpr std::uint64_t all_lanes = (std::uint64_t{1} << lanes) - 1;
  std::size_t moved = 0;
  for (std::size_t i = 0; i < size; i += lanes) {
    const std::uint64_t bits = ((marks[i / 64] ^ flip) >> (i % 64)) & all_lanes;
    const auto block = hn::LoadU(d, from + i);
    hn::StoreU(compress(d, block, bits), d, to + moved);
    hn::StoreU(compress(d, block, bits ^ all_lanes), d, from + i - moved);
    moved += std::popcount(bits);
  }
}

void move_rows(const std::uint64_t* marks, bool moved, std::size_t size, const RowArrays& from,
               const RowArrays& to) {
  const std::uint64_t flip = moved ? 0 : ~std::uint64_t{0};
  if (!from.unit_weights) move_marked(Doubles(), marks, flip, size, from.weights, to.weights);
  if (from.targets != nullptr) move_marked(Doubles(), marks, flip, size, from.targets, to.targets);
  move_marked(Tag<std::uint32_t>(), marks, flip, size, from.rows, to.rows);
  if (from.labels != nullptr) move_marked(CodeBlock(), marks, flip, size, from.labels, to.labels);
}

/// A plain loop, which the compiler vectorises for each instruction set.
RankRange rank_range(const std::uint32_t* ranks, std::size_t size, std::uint32_t limit) {
  std::uint32_t low = limit;
  std::uint32_t end = 0;
  for (std::size_t i = 0; i < size; ++i) {
    low = HWY_MIN(low, ranks[i]);
    end = HWY_MAX(end, (ranks[i] + 1) & (0U - (ranks[i] < limit ? 1 : 0)));
  }
  return {low, end};
}

/// Each key's place is the count of those below it, which takes no branch to find.
void sort_few(const std::uint64_t* keys, std::size_t size, std::uint64_t* sorted) {
  const Tag<std::int64_t> d;
  constexpr std::size_t lanes = hn::MaxLanes(Tag<std::int64_t>());
  const auto* numbers = reinterpret_cast<const std::int64_t*>(keys);
  HWY_ALIGN std::int64_t places[few_keys];
  for (std::size_t first = 0; first < size; first += 2 * lanes) {
    const auto some = hn::LoadU(d, numbers + first), more = hn::LoadU(d, numbers + first + lanes);
    auto some_places = hn::Zero(d), more_places = hn::Zero(d);
    for (std::size_t i = 0; i < size; ++i) {
      some_places = add_if(d, hn::Gt(some, hn::Set(d, numbers[i])), some_places, 1);
      more_places = add_if(d, hn::Gt(more, hn::Set(d, numbers[i])), more_places, 1);
    }
    hn::Store(some_places, d, places + first);
    hn::Store(more_places, d, places + first + lanes);
  }
  for (std::size_t i = 0; i < size; ++i) sorted[places[i]] = keys[i];
}

bool has_ties(const Code* codes, std::size_t size) {
  const Tag<Code> d;
  std::uint64_t ties = 0;
  for (std::size_t first = 0; first + 1 < size; first += hn::Lanes(d)) {
    const auto block = hn::LoadU(d, codes + first);
    for (std::size_t row = first + 1; row < size; ++row) {
      const std::uint64_t earlier = (std::uint64_t{1} << (row - first)) - 1;
      ties |= bits_of(d, hn::Eq(block, hn::Set(d, codes[row]))) & earlier;
    }
  }
  return ties != 0;
}

RankRange place_missing(const Code* codes, std::size_t size, Code low, Code missing, Code* last,
                        Code* first) {
  const Tag<Code> d;
  auto highs = hn::Zero(d);
  for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
    const auto block = hn::LoadU(d, codes + i);
    const auto known = hn::AndNot(hn::Eq(block, hn::Set(d, missing)), live_lanes(d, size - i));
    highs = hn::Max(highs, hn::IfThenElseZero(known, block));
  }
  const Code high = highest_lane(d, highs);
  const auto gap = hn::Set(d, static_cast<Code>(missing_gap(high - low + 1U)));
  const auto beyond = hn::Add(hn::Set(d, static_cast<Code>(high - low)), gap);
  for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
    const auto block = hn::LoadU(d, codes + i);
    const auto is_missing = hn::Eq(block, hn::Set(d, missing));
    const auto offsets = hn::Sub(block, hn::Set(d, low));
    hn::StoreU(hn::IfThenElse(is_missing, beyond, offsets), d, last + i);
    hn::StoreU(hn::IfThenZeroElse(is_missing, hn::Add(offsets, gap)), d, first + i);
  }
  return {low, high + 1U};
}

CodeRange range_of(const Code* codes, std::size_t size) { return code_range(codes, size); }

}  // namespace

const RowKernels* row_table() {
  static constexpr RowKernels table{find_runs, sum_moments,   range_of,   rank_range, sort_few,
                                    has_ties,  place_missing, mark_up_to, move_rows,  transpose};
  return &table;
}

}  // namespace weald::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weald::kernels {

HWY_EXPORT(row_table);

const RowKernels& row_kernels() {
  instruction_set();
  return *HWY_DYNAMIC_DISPATCH(row_table)();
}

}  // namespace weald::kernels
#endif
