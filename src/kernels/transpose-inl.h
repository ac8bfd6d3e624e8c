// Turns a panel's rows into columns, 16 rows by 8 columns at a time. It rests on permuting 16-bit
// lanes across a whole vector, which only AVX-512 can do and Highway does not offer.

#if defined(WEALD_KERNELS_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WEALD_KERNELS_TRANSPOSE_INL_H
#undef WEALD_KERNELS_TRANSPOSE_INL_H
#else
#define WEALD_KERNELS_TRANSPOSE_INL_H
#endif

#include "base/prefetch.h"
#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weald::kernels::HWY_NAMESPACE {

#if HWY_TARGET <= HWY_AVX3

class Transposer {
  static constexpr std::size_t tile_rows = 16, tile_columns = 8, quad = 4;
  static constexpr std::size_t half_row = panel_width / 2;
  using Lanes = std::array<Code, half_row>;

 public:
  HWY_INLINE Transposer(const PanelRows& rows, std::size_t size, PanelColumns columns)
      : rows_(rows), size_(size), count_(columns.size()) {
    for (std::size_t first = 0; first < count_; first += tile_columns) {
      const auto live = static_cast<__mmask8>((1U << HWY_MIN(count_ - first, tile_columns)) - 1);
      const __m128i picks = _mm256_cvtepi32_epi16(_mm256_maskz_loadu_epi32(live, &columns[first]));
      picks_[first / tile_columns] = _mm512_maskz_broadcast_i32x4(0xFFFF, picks);
    }
  }

  template <class Cell, bool is_wide>
  HWY_NOINLINE void run(Code* codes, std::size_t stride) const {
    const Tag<std::uint32_t> d;
    const bool is_far = size_ * rows_.row_bytes > cached_bytes;
    for (std::size_t row = 0; row < size_; row += tile_rows) {
      if (is_far && row + rows_ahead + tile_rows <= size_) {
        for (std::size_t i = row + rows_ahead; i < row + rows_ahead + tile_rows; ++i) {
          const std::uint8_t* cells = rows_.cells + rows_.ids[i] * rows_.row_bytes;
          prefetch_far(cells);
          if (is_wide || rows_.row_bytes % half_row != 0) prefetch_far(cells + rows_.row_bytes - 1);
        }
      }
      // Past the last row, row 0 stands in.
      HWY_ALIGN std::uint32_t ids[tile_rows];
      hn::Store(hn::MaskedLoad(live_lanes(d, size_ - row), d, rows_.ids + row), d, ids);
      const bool is_half = size_ - row <= tile_rows / 2;
      for (std::size_t first = 0; first < count_; first += tile_columns) {
        const auto load = [&](std::size_t q) HWY_ATTR {
          return load_quad<Cell, is_wide>(ids + q * quad, picks_[first / tile_columns]);
        };
        __m512i quads[tile_rows / quad] = {load(0), load(1)};
        if (!is_half) {
          quads[2] = load(2);
          quads[3] = load(3);
        }
        store_tile(quads, codes + first * stride + row, stride, count_ - first);
      }
    }
  }

 private:
  /// The picked columns of four rows, one row after another.
  template <class Cell, bool is_wide>
  HWY_INLINE __m512i load_quad(const std::uint32_t* ids, __m512i picks) const {
    __m512i picked = _mm512_setzero_si512();
    WEALD_UNROLL for (std::size_t i = 0; i < quad; ++i) {
      const auto* cells = reinterpret_cast<const Cell*>(rows_.cells + ids[i] * rows_.row_bytes);
      const __mmask32 place = 0xFFU << i * tile_columns;
      const __m512i low = widen(Tag<Code>(), cells).raw;
      picked =
          is_wide ? _mm512_mask_mov_epi16(picked, place,
                                          _mm512_permutex2var_epi16(
                                              low, picks, widen(Tag<Code>(), cells + half_row).raw))
                  : _mm512_mask_permutexvar_epi16(picked, place, picks, low);
    }
    return picked;
  }

  /// Takes lane `source(i)` of two vectors together into lane `i`.
  template <class Source>
  HWY_INLINE static __m512i mix(__m512i one, __m512i other, Source /*source*/) {
    static constexpr Lanes sources = [] {
      Lanes lanes{};
      for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i] = static_cast<Code>(Source()(i));
      return lanes;
    }();
    return _mm512_permutex2var_epi16(one, _mm512_loadu_si512(sources.data()), other);
  }

  /// Four columns of eight rows from `first` on, then two columns of all sixteen at a time.
  template <std::size_t first>
  HWY_INLINE static void store_half(const __m512i* quads, Code* codes, std::size_t stride) {
    const auto by_column = [](std::size_t i) { return i % 8 * tile_columns + i / 8 + first; };
    const __m512i upper = mix(quads[0], quads[1], by_column);
    const __m512i lower = mix(quads[2], quads[3], by_column);
    const auto store_pair = [&](std::size_t column, __m512i pair) HWY_ATTR {
      const hn::Half<Tag<Code>> d;
      hn::Store(hn::LowerHalf(d, hn::Vec<Tag<Code>>{pair}), d, codes + column * stride);
      hn::Store(hn::UpperHalf(d, hn::Vec<Tag<Code>>{pair}), d, codes + (column + 1) * stride);
    };
    store_pair(first,
               mix(upper, lower, [](std::size_t i) { return i % 8 + (i & 8) * 4 + i / 16 * 8; }));
    store_pair(first + 2, mix(upper, lower,
                              [](std::size_t i) { return i % 8 + (i & 8) * 4 + i / 16 * 8 + 16; }));
  }

  HWY_INLINE static void store_tile(const __m512i* quads, Code* codes, std::size_t stride,
                                    std::size_t columns) {
    store_half<0>(quads, codes, stride);
    if (columns > quad) store_half<quad>(quads, codes, stride);
  }

  const PanelRows rows_;
  std::size_t size_, count_;
  __m512i picks_[panel_width / tile_columns];
};

inline void transpose(const PanelRows& rows, std::size_t size, PanelColumns columns, Code* codes,
                      std::size_t stride) {
  const Transposer transposer(rows, size, columns);
  const auto run = [&]<class Cell>(Cell) HWY_ATTR {
    rows.row_bytes > panel_width / 2 * sizeof(Cell) ? transposer.run<Cell, true>(codes, stride)
                                                    : transposer.run<Cell, false>(codes, stride);
  };
  rows.one_byte ? run(std::uint8_t{}) : run(Code{});
}

#else
inline constexpr auto transpose = nullptr;
#endif

}  // namespace weald::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
