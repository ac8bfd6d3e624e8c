// Packs the lanes chosen by a word of bits to the front of a vector.
//
// Highway's own Compress is used only where it is one instruction. Elsewhere it keeps its tables on
// the stack, and GCC copies them there on every call.

#if defined(WEALD_KERNELS_COMPRESS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEALD_KERNELS_COMPRESS_INL_H
#undef WEALD_KERNELS_COMPRESS_INL_H
#else
#define WEALD_KERNELS_COMPRESS_INL_H
#endif

#include <array>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weald::kernels::HWY_NAMESPACE {

/// For each byte, the places of its set bits; each place spelled as `width` consecutive indices.
template <std::size_t width>
inline constexpr auto set_bit_places = [] {
  std::array<std::array<std::uint8_t, 8 * width>, 256> table{};
  for (std::size_t bits = 0; bits < table.size(); ++bits) {
    for (std::size_t index = 0, next = 0; index < 8 * width; ++index) {
      if ((bits >> index / width & 1) != 0) table[bits][next++] = static_cast<std::uint8_t>(index);
    }
  }
  return table;
}();

/// For each byte, its bits twice over.
inline constexpr auto doubled_bits = [] {
  std::array<std::uint16_t, 256> table{};
  for (std::size_t bits = 0; bits < table.size(); ++bits) {
    for (int bit = 0; bit < 16; ++bit) table[bits] |= (bits >> bit / 2 & 1) << bit;
  }
  return table;
}();

/// Only AVX3_DL compresses a whole vector of codes at once; the others shuffle eight.
using CodeBlock = hn::CappedTag<Code, HWY_TARGET == HWY_AVX3_DL ? 32 : 8>;

template <class D>
HWY_INLINE hn::Vec<D> compress(D d, hn::Vec<D> v, std::uint64_t bits) {
  using T = hn::TFromD<D>;
  constexpr std::size_t lanes = hn::MaxLanes(D());
  if constexpr (lanes == 1) {
    return v;
  } else if constexpr (sizeof(T) == 8) {
    const hn::Repartition<std::uint32_t, D> halves;
    return hn::BitCast(d, compress(halves, hn::BitCast(halves, v), doubled_bits[bits]));
  } else if constexpr (lanes > 8) {
    return hn::Compress(v, mask_of(d, bits));
  } else if constexpr (sizeof(T) == 4) {
    const auto places = hn::LoadU(hn::Rebind<std::uint8_t, D>(), set_bit_places<1>[bits].data());
    return hn::TableLookupLanes(v, hn::IndicesFromVec(d, hn::PromoteTo(d, places)));
  } else {
    const auto places =
        hn::LoadU(hn::Repartition<std::uint8_t, D>(), set_bit_places<2>[bits].data());
    return hn::BitCast(d, hn::TableLookupBytes(v, places));
  }
}

}  // namespace weald::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
