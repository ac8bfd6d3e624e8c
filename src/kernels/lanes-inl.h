// Small vector helpers that the kernels share. Compiled once for each instruction set.

#if defined(WEALD_KERNELS_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEALD_KERNELS_LANES_INL_H
#undef WEALD_KERNELS_LANES_INL_H
#else
#define WEALD_KERNELS_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <type_traits>

#include "kernels/rows.h"

HWY_BEFORE_NAMESPACE();
namespace weald::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Vectors of at most 512 bits, which is what arrays are padded for.
template <class T>
using Tag = hn::CappedTag<T, 64 / sizeof(T)>;

template <class D>
HWY_INLINE std::uint64_t bits_of(D d, hn::Mask<D> mask) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

template <class D>
HWY_INLINE hn::Mask<D> mask_of(D d, std::uint64_t bits) {
  return hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&bits));
}

/// Loads a code into each lane of `d`.
template <class D, class Cell>
HWY_INLINE hn::Vec<D> widen(D d, const Cell* codes) {
  if constexpr (std::is_same_v<hn::TFromD<D>, Cell>) {
    return hn::LoadU(d, codes);
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<Cell, D>(), codes));
  }
}

/// The weights from `row` on.
HWY_INLINE hn::Vec<Tag<double>> load_weights(const RowWeights& weights, std::size_t row) {
  const Tag<double> d;
  if (weights.counts == nullptr) return hn::LoadU(d, weights.reals + row);
  return hn::PromoteTo(d, widen(hn::Rebind<std::int32_t, Tag<double>>(), weights.counts + row));
}

/// The lanes that hold rows when `remaining` are left.
template <class D>
HWY_INLINE hn::Mask<D> live_lanes(D d, std::size_t remaining) {
  return hn::FirstN(d, HWY_MIN(remaining, hn::Lanes(d)));
}

template <class D>
HWY_INLINE hn::TFromD<D> lowest_lane(D d, hn::Vec<D> v) {
  return hn::GetLane(hn::MinOfLanes(d, v));
}

template <class D>
HWY_INLINE hn::TFromD<D> highest_lane(D d, hn::Vec<D> v) {
  return hn::GetLane(hn::MaxOfLanes(d, v));
}

template <class D>
HWY_INLINE hn::Vec<D> add_if(D d, hn::Mask<D> chosen, hn::Vec<D> sums, hn::TFromD<D> term) {
#if HWY_TARGET <= HWY_AVX3
  // Highway has no masked addition. Given an intrinsic or a blend, GCC keeps two copies of the sums
  // in a loop, and spills them.
  static_assert(std::is_same_v<hn::TFromD<D>, double> || std::is_integral_v<hn::TFromD<D>>);
  const auto terms = hn::Set(d, term);
  if constexpr (std::is_same_v<hn::TFromD<D>, double>) {
    asm("vaddpd %2, %0, %0%{%1%}" : "+v"(sums.raw) : "Yk"(chosen.raw), "v"(terms.raw));
  } else if constexpr (sizeof(term) == 8) {
    asm("vpaddq %2, %0, %0%{%1%}" : "+v"(sums.raw) : "Yk"(chosen.raw), "v"(terms.raw));
  } else if constexpr (sizeof(term) == 2) {
    asm("vpaddw %2, %0, %0%{%1%}" : "+v"(sums.raw) : "Yk"(chosen.raw), "v"(terms.raw));
  } else {
    asm("vpaddd %2, %0, %0%{%1%}" : "+v"(sums.raw) : "Yk"(chosen.raw), "v"(terms.raw));
  }
  return sums;
#else
  return hn::Add(sums, hn::IfThenElseZero(chosen, hn::Set(d, term)));
#endif
}

/// Each lane plus all the lanes before it. Shifts, which are quick, reach across four lanes.
template <class D, std::size_t distance = 1>
HWY_INLINE hn::Vec<D> running_sums(D d, hn::Vec<D> v) {
  if constexpr (distance >= hn::MaxLanes(D())) {
    return v;
#if HWY_TARGET != HWY_SCALAR
  } else if constexpr (distance < 4) {
    return running_sums<D, 2 * distance>(d, hn::Add(v, hn::ShiftLeftLanes<distance>(d, v)));
#endif
  } else {
    const auto last_of_four = hn::Or(hn::Iota(d, -static_cast<int>(distance)), hn::Set(d, 3));
    const auto source = hn::IndicesFromVec(d, hn::Max(last_of_four, hn::Zero(d)));
    const auto earlier =
        hn::IfThenElseZero(hn::Gt(last_of_four, hn::Zero(d)), hn::TableLookupLanes(v, source));
    return running_sums<D, 2 * distance>(d, hn::Add(v, earlier));
  }
}

/// The lowest lane of `lows` and the highest of `highs`, in one reduction of pairs of lanes.
HWY_INLINE CodeRange extremes(hn::Vec<Tag<Code>> lows, hn::Vec<Tag<Code>> highs) {
#if HWY_TARGET == HWY_SCALAR
  return {hn::GetLane(lows), hn::GetLane(highs)};
#else
  const Tag<Code> d;
  const hn::Repartition<std::int32_t, Tag<Code>> pairs;
  const auto flipped = hn::Not(lows);
  auto both =
      hn::Max(hn::InterleaveLower(d, flipped, highs), hn::InterleaveUpper(d, flipped, highs));
  WEALD_UNROLL for (int distance = hn::MaxLanes(pairs) / 2; distance > 0; distance /= 2) {
    const auto partners =
        hn::IndicesFromVec(pairs, hn::Xor(hn::Iota(pairs, 0), hn::Set(pairs, distance)));
    both = hn::Max(both, hn::BitCast(d, hn::TableLookupLanes(hn::BitCast(pairs, both), partners)));
  }
  const auto pair = static_cast<std::uint32_t>(hn::GetLane(hn::BitCast(pairs, both)));
  return {static_cast<Code>(~pair), static_cast<Code>(pair >> 16)};
#endif
}

HWY_INLINE CodeRange code_range(const Code* codes, std::size_t size) {
  const Tag<Code> d;
  auto low = hn::Set(d, codes[0]);
  auto high = low;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) < size; i += hn::Lanes(d)) {
    low = hn::Min(low, hn::LoadU(d, codes + i));
    high = hn::Max(high, hn::LoadU(d, codes + i));
  }
  const auto last = hn::IfThenElse(hn::FirstN(d, size - i), hn::LoadU(d, codes + i), low);
  return extremes(hn::Min(low, last), hn::Max(high, last));
}

HWY_INLINE std::size_t count_up_to(const Code* codes, std::size_t size, Code cut) {
  const Tag<Code> d;
  const auto above = [&](std::size_t i)
                         HWY_ATTR { return hn::Gt(hn::LoadU(d, codes + i), hn::Set(d, cut)); };
  std::size_t count = size, i = 0;
  for (; i + hn::Lanes(d) < size; i += hn::Lanes(d)) count -= hn::CountTrue(d, above(i));
  return count - hn::CountTrue(d, hn::And(above(i), hn::FirstN(d, size - i)));
}

/// The sum of the addends of rows `begin` to `end` that have `code <= cut`.
HWY_INLINE std::int32_t sum_up_to(const Code* codes, Code cut, const std::int32_t* addends,
                                  std::size_t begin, std::size_t end) {
  const Tag<std::int32_t> d;
  auto sums = hn::Zero(d);
  for (std::size_t i = begin; i < end; i += hn::Lanes(d)) {
    const auto left =
        hn::AndNot(hn::Gt(widen(d, codes + i), hn::Set(d, cut)), live_lanes(d, end - i));
    sums = hn::Add(sums, hn::IfThenElseZero(left, hn::LoadU(d, addends + i)));
  }
  return hn::GetLane(hn::SumOfLanes(d, sums));
}

}  // namespace weald::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
